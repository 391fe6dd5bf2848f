// One case, from why it failed to how to run it again.
import { openBuilder } from "report/builder/dialog.js";
import { assertionList, judgeCall } from "report/case/assertions.js";
import { acceptSection, rerunSection } from "report/case/commands.js";
import { caseInput } from "report/case/input.js";
import { outputSection } from "report/case/output.js";
import { section } from "report/case/section.js";
import { METADATA_PREFIX } from "report/cases/filter.js";
import { caseLink, update } from "report/state.js";
import { h } from "report/ui/dom.js";
import { clamped } from "report/ui/folding.js";
import { clip, count, moment } from "report/ui/format.js";
import { codeBlock } from "report/ui/json.js";
import { dotted } from "report/ui/lists.js";
import { badge, plainBadge } from "report/ui/widgets.js";

const AGREEMENTS = {
  both_pass: "People passed this output, and so did the assertion.",
  both_fail: "People failed this output, and so did the assertion.",
  wrongly_passed: "People failed this output, but the assertion passed it.",
  wrongly_failed: "People passed this output, but the assertion failed it.",
};

function sourceLink(sourceUrl, { file, line }) {
  const text = `${file}:${line}`;
  if (!sourceUrl) return text;
  const path = file.split("/").map(encodeURIComponent).join("/");
  return h("a", { href: `${sourceUrl}${path}#L${line}` }, text);
}

/** A button for each group that the case is in. It adds that group to the filters in force. */
function tags(result) {
  return Object.entries(result.groups ?? {}).map(([key, names]) =>
    names.map((name) => {
      const onclick = () => update({ [METADATA_PREFIX + key]: name, case: null, of: null, attempt: null });
      return h("button.tag", { onclick, title: "List the cases with this value" }, clip(`${key}: ${name}`, 300));
    }),
  );
}

function heading(report, result) {
  const { run } = result;
  const change = result.standing === result.status ? result.change : result.standing;
  const facts = dotted(
    result.name !== result.id && h("code", result.id),
    run.title,
    result.score != null && `score ${result.score}`,
    result.retry_count && `retried ${count(result.retry_count, "time")}, last on ${moment(result.retried_at)}`,
    sourceLink(report.source_url, result.source),
  );
  const reasons = result.reasons?.map((reason) => h("p", clip(reason, 400)));
  return h(
    "header.stack",
    h("div.row", h("h2", result.name), badge(result.status), change && badge(change)),
    h("div.row", h("small", facts), tags(result)),
    reasons && h(`div.callout.${result.status === "passed" ? result.standing : result.status}`, reasons),
    result.known_failure && h("p.callout.known_failure", result.known_failure),
    result.agreement && h(`p.callout.${result.agreement}`, AGREEMENTS[result.agreement]),
    result.clipped && h("p.notice", "This case's longest texts are clipped here. They are whole in results.json."),
    run.outputs_omitted && h("p.notice", "Inputs and outputs were omitted from this report."),
  );
}

function assertionsSection(report, result, attempt) {
  const onclick = () => openBuilder(report.schemas, result, attempt);
  const build = h("button", { "data-key": "a", onclick }, "Build an assertion");
  const content = attempt.assertions ? assertionList(attempt.assertions) : h("small", "There was no reply to grade.");
  return section("Assertions", build, content);
}

function preferenceSection({ outcome, verdict, judges = [] }) {
  const calls = judges.map((call) => judgeCall(call));
  return section("Which is better", null, h("p", badge(outcome), " ", verdict), calls);
}

/** The same case under the suite's other models or prompts. */
function rivalsSection(result) {
  const others = result.run.rivals.map((run) => run.casesById.get(result.id)).filter(Boolean);
  if (others.length === 0) return null;
  const sides = others.map((other) => {
    const { output } = other.attempts[other.telling_attempt];
    const title = h("h4", h("a", { href: caseLink(other) }, other.run.variant), " ", plainBadge(other.status));
    return h("div.stack", title, output && clamped(codeBlock(output)));
  });
  const sameModel = others.every((other) => other.run.model === result.run.model);
  return section(sameModel ? "Other prompts" : "Other models", null, h("div.sides", sides));
}

/** `attemptNumber` counts from 1. Without one, the attempt that shows why the case has its status is opened. */
export function caseArticle(report, result, attemptNumber) {
  const attemptIndex = result.attempts[attemptNumber - 1] ? attemptNumber - 1 : result.telling_attempt;
  const input = caseInput(result);
  return h(
    "article.case.card",
    heading(report, result),
    input.length > 0 && section("Input", null, input),
    outputSection(result, attemptIndex),
    assertionsSection(report, result, result.attempts[attemptIndex]),
    result.preference && preferenceSection(result.preference),
    rivalsSection(result),
    rerunSection(result),
    result.can_be_accepted && acceptSection(result),
  );
}
