// JSON as the model wrote it: indented and coloured, with no number rounded and no key moved.
import { h } from "./dom.js";

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:]+/g;
const FENCED = /^(\s*```\w*\s*\n)?([^]*?)(\n\s*```\s*)?$/;
const LONGEST = 200_000;

/** JSON.parse, but an integer past 2^53 keeps its digits. */
export function parse(text) {
  if (!JSON.rawJSON || !/(?:^|[:,[])\s*-?\d{16}/.test(text)) return JSON.parse(text);
  const inexact = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  return JSON.parse(text, (_, value, { source }) => (inexact(value) ? JSON.rawJSON(source) : value));
}

/** The object or list that a text holds, bare or in a Markdown fence, or else null. */
export function findJson(text) {
  if (text.length > LONGEST || !/^\s*[{[`]/.test(text)) return null;
  const [, before = "", body, after = ""] = FENCED.exec(text);
  try {
    return /^\s*[{[]/.test(body) ? { before, body, after, value: parse(body) } : null;
  } catch {
    return null;
  }
}

/** Pairs of a class and a piece of text. */
function pieces({ before, body, after }) {
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 40))}`;
  const laid = body.match(TOKEN).map((token, at, tokens) => {
    if (token === "{" || token === "[") return ["", token + line(depth++)];
    if (token === "}" || token === "]") return ["", line(depth--) + token];
    if (token === ",") return ["", token + line()];
    if (token === ":") return ["", ": "];
    return [token[0] !== '"' ? "literal" : tokens[at + 1] === ":" ? "key" : "string", token];
  });
  return [["", before], ...laid, ["", after]];
}

export function indented(text) {
  const json = findJson(text);
  return json ? pieces(json).map(([, piece]) => piece).join("") : text;
}

export function code(text) {
  const json = findJson(text);
  return h("pre.code", json ? pieces(json).map(([kind, piece]) => (kind ? h(`span.${kind}`, piece) : piece)) : text);
}
