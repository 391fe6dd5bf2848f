// An attempt's grades: each assertion with its reason, leaves and judges.
import { h } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { code } from "../ui/json.js";
import { dotted, fold, mark, paged, plainBadge, table } from "../ui/widgets.js";
import { callFacts } from "./output.js";

const outcome = ({ status, passed }) => (status === "completed" ? (passed ? "passed" : "failed") : status);
const value = (json) => h("code", JSON.stringify(json));

function leafTable(leaves) {
  const row = ({ path, expected, actual, matched, missing }) => [
    h("span.leaf", mark(matched ? "passed" : "failed"), h("code", path || "(whole)")),
    value(expected),
    missing ? h("i.muted", "missing") : value(actual),
  ];
  const sorted = leaves.toSorted((a, b) => a.matched - b.matched);
  return h("div.leaves", paged(sorted, 20, (some) => table(["Path", "Expected", "Actual"], some.map(row))));
}

const judge = (call, reason) =>
  h(
    "div.judge",
    h("small", dotted(`Judge: ${call.name}`, call.model), " · ", callFacts(call)),
    call.reasoning && !reason.includes(call.reasoning) && h("p.text", call.reasoning),
    call.reply && fold("The judge's reply", code(call.reply)),
  );

function item(assertion, old) {
  const { label, type, score, reason, leaves = [], judges = [] } = assertion;
  const was = old && outcome(old) !== outcome(assertion) && `${outcome(old)} at the baseline`;
  return h(
    "li",
    plainBadge(outcome(assertion)),
    h(
      "div.stack",
      h("div", h("b", label), " ", h("small", dotted(type !== label && type, was)), h("p.text", reason)),
      leaves.length > 0 && (assertion.passed ? fold("Compared values", leafTable(leaves)) : leafTable(leaves)),
      judges.map((call) => judge(call, reason)),
    ),
    h("span.score", { title: "Score" }, score == null ? "–" : number(score)),
  );
}

export function assertions(attempt, old) {
  const items = attempt.assertions.toSorted((a, b) => a.passed - b.passed);
  return h("ul.assertions", items.map((each) => item(each, old?.assertions.find(({ label }) => label === each.label))));
}
