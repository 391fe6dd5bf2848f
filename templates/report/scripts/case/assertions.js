// An attempt's grades: each assertion with its reason, the values that it compared, and its judges.
import { wordDiff } from "report/ui/diff.js";
import { h } from "report/ui/dom.js";
import { clamped, fold, paged } from "report/ui/folding.js";
import { words } from "report/ui/format.js";
import { codeBlock } from "report/ui/json.js";
import { table } from "report/ui/tables.js";
import { plainBadge, statusIcon } from "report/ui/widgets.js";

const ROWS_SHOWN = 20;

function jsonValue(value) {
  return h("code", JSON.stringify(value));
}

function iconCell(isRight, content) {
  return h("span.leaf", statusIcon(isRight ? "passed" : "failed"), content);
}

function comparisonTable(columns, rows) {
  return h(
    "div.leaves",
    paged(rows, rows, ROWS_SHOWN, (some) => table(columns, some)),
  );
}

function leafTable(leaves) {
  const columns = [
    { heading: "Path", cell: (leaf) => iconCell(leaf.matched, h("code", leaf.path || "(whole)")) },
    { heading: "Expected", cell: (leaf) => jsonValue(leaf.expected) },
    { heading: "Actual", cell: (leaf) => (leaf.missing ? h("i.muted", "missing") : jsonValue(leaf.actual)) },
  ];
  return comparisonTable(columns, leaves);
}

function withMarkedArguments(pair) {
  if (pair.status !== "different") return pair;
  const { before, after } = wordDiff(pair.expected, pair.actual);
  return { ...pair, expected: before, actual: after };
}

/** The expected tool calls, lined up with the actual ones. */
function callTable(pairs) {
  const call = (text) => (text ? h("code", text) : h("span.muted", "–"));
  const columns = [
    { heading: "Call", kind: "narrow", cell: (pair) => iconCell(pair.allowed, words(pair.status)) },
    { heading: "Expected", cell: (pair) => call(pair.expected) },
    { heading: "Actual", cell: (pair) => call(pair.actual) },
  ];
  return comparisonTable(columns, pairs.map(withMarkedArguments));
}

/** The judge's reasoning is left out where `reason` already quotes it. */
export function judgeCall(call, reason = "") {
  const showsReasoning = call.reasoning && !reason.includes(call.reasoning);
  return h(
    "div.judge",
    h("small", call.facts),
    showsReasoning && clamped(h("p.text", call.reasoning)),
    call.rubric && fold("The rubric", h("p.text.muted", call.rubric)),
    call.reply && fold("The judge's reply", codeBlock(call.reply)),
  );
}

/** The evidence of a failure is in view, and that of a pass is folded. */
function evidence(assertion, title, content) {
  return assertion.outcome === "passed" ? fold(title, content) : content;
}

function assertionItem(assertion) {
  const { name, outcome, score, reason, facts, transformed, leaves, calls, judges, members } = assertion;
  const body = h(
    "div.stack",
    h("div", h("b", name), " ", h("small", facts), clamped(h("p.text", reason))),
    transformed != null && fold("The text that was graded", codeBlock(transformed)),
    leaves && evidence(assertion, "Compared values", leafTable(leaves)),
    calls && evidence(assertion, "Compared calls", callTable(calls)),
    members && assertionList(members),
    judges?.map((call) => judgeCall(call, reason)),
  );
  return h("li", plainBadge(outcome), body, h("span.score", { title: "Score" }, score ?? "–"));
}

export function assertionList(assertions) {
  return h("ul.assertions", assertions.map(assertionItem));
}
