// Which cases the URL's state selects, and in what order. Nothing here draws.
import { asText } from "../ui/format.js";

const TERM = /(-?)(?:"([^"]+)"|\/((?:\\.|[^/])+)\/(?=\s|$)|(\S+))/g;
const literal = (text) => new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");

export const META = "meta.";
export const NO_CLASS = "(no class)";

/** Errors that differ only in a request's id or a time are one error. HTTP statuses stay apart. */
export const errorGroup = (message) =>
  message.replace(/\w+/g, (word) => (/\d/.test(word) && !/^[45]\d\d$/.test(word) ? "…" : word)).slice(0, 200);

export const ORDERS = {
  "": ["Worst first", (a, b) => a.rank - b.rank || a.score - b.score],
  suite: ["Suite order", () => 0],
  slowest: ["Slowest first", (a, b) => b.latency - a.latency],
  costliest: ["Costliest first", (a, b) => b.cost - a.cost],
};

/** A test for each word, "phrase" or /pattern/; a minus in front excludes. */
function searchTests(query) {
  return [...query.matchAll(TERM)].map(([, minus, phrase, pattern, word]) => {
    let expression;
    try {
      expression = pattern ? new RegExp(pattern, "im") : literal(phrase ?? word);
    } catch {
      expression = literal(`/${pattern}/`);
    }
    return (row) => expression.test(row.text) === !minus;
  });
}

const TESTS = new Map([
  ["assertion", (label) => (row) => row.failures.has(label)],
  ["error", (group) => (row) => row.errors.some((message) => errorGroup(message) === group)],
  ["expected", (label) => (row) => row.labels?.expected === label],
  ["predicted", (label) => (row) => row.labels && (row.labels.predicted ?? NO_CLASS) === label],
  ["q", searchTests],
]);

export const metadataText = (value) => (value === "" ? '""' : asText(value));

function tests([key, value]) {
  if (!key.startsWith(META)) return TESTS.get(key)?.(value) ?? [];
  const name = key.slice(META.length);
  return (row) => Object.hasOwn(row.metadata, name) && metadataText(row.metadata[name]) === value;
}

export const isFilter = (key) => key === "status" || key === "change" || TESTS.has(key) || key.startsWith(META);
export const hasStatus = (row, status) => !status || (status === "mixed" ? row.mixed : row.status === status);
export const hasChange = (row, change) => !change || row.change === change;

/** The rows that pass every filter but status and change, whose chips count them. */
export function narrow(rows, state) {
  const all = Object.entries(state).flatMap(tests);
  return all.length ? rows.filter((row) => all.every((test) => test(row))) : rows;
}

/** Rows by each key that `keysOf` gives for them, the largest group first. */
export function groups(rows, keysOf) {
  const found = new Map();
  for (const row of rows) for (const key of keysOf(row)) found.get(key)?.push(row) ?? found.set(key, [row]);
  return [...found].sort(([, a], [, b]) => b.length - a.length);
}

/** Each metadata key with its groups. A key whose values hardly repeat, such as a note, makes no groups. */
export function metadataGroups(rows) {
  return groups(rows, (row) => Object.keys(row.metadata))
    .map(([key, holders]) => [key, groups(holders, (row) => [metadataText(row.metadata[key])]), holders.length])
    .filter(([, values, holders]) => values.length <= 500 && (values.length <= 12 || values.length * 2 <= holders));
}
