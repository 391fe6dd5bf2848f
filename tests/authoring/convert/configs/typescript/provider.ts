export default class Repeater {
  constructor(private options: { id?: string }) {}

  id(): string {
    return this.options.id ?? "repeater";
  }

  async callApi(prompt: string): Promise<{ output: string }> {
    return { output: prompt };
  }
}
