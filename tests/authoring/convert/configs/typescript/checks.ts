import { Length } from "./limits";

export const lastWord = (output: string): string => output.split(" ").at(-1)!;
export const isShort = (output: string): boolean => output.length <= Length.Short;
