// JSON as the model wrote it: indented and coloured, with no number rounded and no key moved.
import { h } from "report/ui/dom.js";

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:]+/g;
const FENCED = /^(?<opening>\s*```\w*\s*\n)?(?<body>[^]*?)(?<closing>\n\s*```\s*)?$/;
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;
const LONGEST_TEXT = 200_000;
const DEEPEST_INDENT = 40;

function keepDigits(_key, value, { source }) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded ? JSON.rawJSON(source) : value;
}

/** Like JSON.parse, but an integer past 2^53 keeps its digits. */
export function parseJson(text) {
  if (JSON.rawJSON && LONG_INTEGER.test(text)) return JSON.parse(text, keepDigits);
  return JSON.parse(text);
}

/** Whether a parsed value is an object or a list. */
export function isTree(value) {
  return typeof value === "object" && value !== null && !JSON.isRawJSON?.(value);
}

/** The object or list that a text holds, bare or in a Markdown fence, or else null. */
export function findJson(text) {
  if (text.length > LONGEST_TEXT || !/^\s*[{[`]/.test(text)) return null;
  const { opening = "", body, closing = "" } = FENCED.exec(text).groups;
  if (!/^\s*[{[]/.test(body)) return null;
  try {
    return { opening, body, closing, value: parseJson(body) };
  } catch {
    return null;
  }
}

function newLine(depth) {
  return `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
}

function kindOf(token, nextToken) {
  if (!token.startsWith('"')) return "literal";
  return nextToken === ":" ? "key" : "string";
}

/** The indented text in pieces. A key or a value has a `kind`, which gives it its colour. */
function layOut({ opening, body, closing }) {
  const tokens = body.match(TOKEN);
  const pieces = [{ text: opening }];
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    if (token === "{" || token === "[") {
      depth += 1;
      pieces.push({ text: token + newLine(depth) });
    } else if (token === "}" || token === "]") {
      depth -= 1;
      pieces.push({ text: newLine(depth) + token });
    } else if (token === ",") {
      pieces.push({ text: token + newLine(depth) });
    } else if (token === ":") {
      pieces.push({ text: ": " });
    } else {
      pieces.push({ text: token, kind: kindOf(token, tokens[index + 1]) });
    }
  }
  pieces.push({ text: closing });
  return pieces;
}

/** The text, indented if it is JSON. */
export function indented(text) {
  const json = findJson(text);
  if (!json) return text;
  return layOut(json)
    .map((piece) => piece.text)
    .join("");
}

/** A block of text, indented and coloured if it is JSON. */
export function codeBlock(text) {
  const json = findJson(text);
  if (!json) return h("pre.code", text);
  const coloured = layOut(json).map(({ text: piece, kind }) => (kind ? h(`span.${kind}`, piece) : piece));
  return h("pre.code", coloured);
}
