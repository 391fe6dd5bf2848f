// What is shown until a case is opened: the listed failures by assertion, and the errors by message.
import { barList } from "report/charts/bars.js";
import { link } from "report/state.js";
import { h } from "report/ui/dom.js";
import { clip, count, number } from "report/ui/format.js";
import { groupBy } from "report/ui/lists.js";
import { card } from "report/ui/widgets.js";

const REASONS_SHOWN = 3;

function commonestReasons(name, cases) {
  const reasons = groupBy(cases, (result) => [result.failures[name]]).slice(0, REASONS_SHOWN);
  return reasons.map(([reason, alike]) => h("span.reason", h("b", `${number(alike.length)}×`), clip(reason, 200)));
}

function failureBars(cases, state) {
  return groupBy(cases, (result) => Object.keys(result.failures ?? {})).map(([name, failing]) => ({
    name,
    href: link({ ...state, assertion: name }),
    text: count(failing.length, "case"),
    parts: [{ status: "failed", share: failing.length / cases.length }],
    note: commonestReasons(name, failing),
  }));
}

function errorBars(cases, state) {
  return groupBy(cases, (result) => Object.keys(result.errors ?? {})).map(([kind, errored]) => ({
    name: clip(errored[0].errors[kind], 200),
    href: link({ ...state, error: kind }),
    text: count(errored.length, "case"),
    parts: [{ status: "errored", share: errored.length / cases.length }],
  }));
}

export function causes(cases, state) {
  const failures = failureBars(cases, state);
  const errors = errorBars(cases, state);
  const listed = `of the ${count(cases.length, "case")} listed`;
  const hint = h(
    "p.empty.wide-only",
    "Pick a case, or press ",
    h("kbd", "j"),
    " and ",
    h("kbd", "k"),
    " to walk through them.",
  );
  return h(
    "div.stack.causes",
    failures.length > 0 && card("Failures by assertion", listed, barList("failures", failures)),
    errors.length > 0 && card("Errors by message", "what could not be graded", barList("errors", errors)),
    cases.length > 0 && hint,
  );
}
