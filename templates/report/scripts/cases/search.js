// The search box's language, and the text of a case that it looks in.
import { isTree } from "report/ui/json.js";

const TERM = /(?<minus>-?)(?:"(?<phrase>[^"]+)"|\/(?<pattern>(?:\\.|[^/])+)\/(?=\s|$)|(?<word>\S+))/g;

const searchTexts = new WeakMap();

function literally(text) {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
}

function toExpression({ phrase, pattern, word }) {
  if (!pattern) return literally(phrase ?? word);
  try {
    return new RegExp(pattern, "im");
  } catch {
    return literally(`/${pattern}/`);
  }
}

/** The words, "phrases" and /patterns/ of a query. A minus in front of one excludes it. */
export function parseQuery(query) {
  return [...query.matchAll(TERM)].map(({ groups }) => ({
    expression: toExpression(groups),
    excluded: groups.minus === "-",
  }));
}

/** Every key and value in JSON data. Each text is as it was written, without the escapes of JSON. */
function dataTexts(value) {
  if (value == null) return [];
  if (typeof value === "string") return [value];
  if (!isTree(value)) return [JSON.stringify(value)];
  if (Array.isArray(value)) return value.map(dataTexts);
  return Object.entries(value).map(([key, item]) => [key, dataTexts(item)]);
}

function judgeTexts(judges = []) {
  return judges.map((judge) => [judge.reasoning, judge.reply, judge.rubric]);
}

function assertionTexts(assertions = []) {
  return assertions.map((assertion) => [
    assertion.name,
    assertion.reason,
    assertion.transformed,
    assertion.leaves?.map((leaf) => dataTexts([leaf.path, leaf.expected, leaf.actual])),
    assertion.calls?.map((pair) => [pair.expected, pair.actual]),
    judgeTexts(assertion.judges),
    assertionTexts(assertion.members),
  ]);
}

function attemptTexts(attempt) {
  return [
    attempt.output,
    attempt.error,
    attempt.thinking,
    attempt.steps?.map((step) => [step.tool, step.text, step.result]),
    dataTexts([attempt.metadata, attempt.artifacts]),
    assertionTexts(attempt.assertions),
  ];
}

/** All that a case shows, except the text that the prompt gives to every case. */
function searchText(result) {
  if (!searchTexts.has(result)) {
    const texts = [
      result.id,
      result.name,
      result.reasons,
      result.known_failure,
      dataTexts([result.variables, result.metadata]),
      result.messages.map((message) => [message.own_text, dataTexts(message.tool_calls)]),
      result.documents?.map((document) => document.name),
      result.attempts.map(attemptTexts),
      result.baseline && [attemptTexts(result.baseline), result.baseline_reasons],
      judgeTexts(result.preference?.judges),
    ];
    searchTexts.set(result, texts.flat(Infinity).filter(Boolean).join("\n"));
  }
  return searchTexts.get(result);
}

export function matchesQuery(result, terms) {
  const text = searchText(result);
  return terms.every(({ expression, excluded }) => expression.test(text) !== excluded);
}

/** Whether a term is in the text that every case of one of the runs shares. */
export function isInSharedText(query, runs) {
  const shared = runs.flatMap((run) => run.shared_texts).map(({ start, end }) => `${start}\n${end}`);
  return parseQuery(query).some(({ expression }) => shared.some((text) => expression.test(text)));
}
