export default function ({ vars }: { vars: Record<string, string> }): string {
  return `The city is ${vars.reply}`;
}
