// One case, from why it failed to how to run it again.
import { META, metadataText } from "../cases/filter.js";
import { fullCase } from "../data.js";
import { caseLink, casesLink, update } from "../state.js";
import { h } from "../ui/dom.js";
import { clip, count, moment, number } from "../ui/format.js";
import { code } from "../ui/json.js";
import { badge, chip, copyButton, dotted, plainBadge } from "../ui/widgets.js";
import { assertions } from "./assertions.js";
import { openBuilder } from "./builder.js";
import { input } from "./input.js";
import { output } from "./output.js";

const shellQuote = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`);
const section = (title, tools, ...content) => h("section.stack", h("div.row", h("h3", title), tools), content);

function sourceLink(base, { file, line }) {
  const text = `${file}:${line}`;
  return base ? h("a", { href: `${base}${file.split("/").map(encodeURIComponent).join("/")}#L${line}` }, text) : text;
}

function heading(report, row, result) {
  const { run } = row;
  const change = row.standing !== row.status ? row.standing : row.change;
  const tag = ([key, value]) =>
    h("a.tag", { href: casesLink(run, { [META + key]: metadataText(value) }) }, clip(`${key}: ${metadataText(value)}`, 300));
  const facts = dotted(
    run.title,
    row.score != null && `score ${number(row.score)}`,
    result.retry_count && `retried ${count(result.retry_count, "time")}, last on ${moment(result.retried_at)}`,
    sourceLink(report.sourceUrl, result.source),
  );
  return h(
    "header.stack",
    h("div.row", h("h2", row.id), badge(row.status), change && badge(change)),
    h("div.row", h("small", facts), Object.entries(result.metadata).map(tag)),
    row.reasons.length > 0 && h(`div.callout.${row.status}`, row.reasons.map((reason) => h("p", clip(reason, 400)))),
    result.clipped && h("p.notice", "Very long texts of this case are clipped here. results.json has them whole."),
    run.outputs_omitted && h("p.notice", "Inputs and outputs were omitted from this report."),
  );
}

function attemptTabs(attempts, current) {
  return attempts.map(({ status }, at) => {
    const onclick = () => update({ attempt: at + 1 }, { step: false });
    const tab = chip({ id: `attempt-${at + 1}`, status, pressed: at === current, onclick }, `Attempt ${at + 1}`, h("span.unseen", ` ${status}`));
    tab.dataset.key = { [current - 1]: "[", [current + 1]: "]" }[at] ?? "";
    return tab;
  });
}

function baselineNote(base) {
  if (base?.skipped) return `Not compared with the baseline: ${base.skipped}.`;
  return base?.same_request && "The baseline makes the same request, so this output stands for both.";
}

function otherModels(row) {
  const others = row.run.siblings.map((run) => run.byId.get(row.id)).filter((other) => other && other !== row);
  const side = (other) =>
    h("div.stack", h("h4", h("a", { href: caseLink(other) }, other.run.model), " ", plainBadge(other.status)), other.output && code(other.output));
  return others.length > 0 && section("Other models", null, h("div.sides", others.map(side)));
}

/** `wanted` is the URL's attempt number; without one, the attempt that shows why the case has its status. */
export function caseDetail(report, row, wanted) {
  const result = fullCase(row);
  const { attempts, base } = result;
  const telling = (among, status) => among.find((each) => each.status === status) ?? among[0];
  const attempt = attempts[wanted - 1] ?? telling(attempts, result.status);
  const old = base && telling(base.attempts, base.status);
  const sent = input(result, row.run.thumbnails);
  const { body, toggle } = output(attempt, old);
  const command = `${row.run.command} --case ${shellQuote(row.id)}`;
  const build = h("button", { "data-key": "a", onclick: () => openBuilder(report.schemas, attempt.output ?? "") }, "Build an assertion");
  return h(
    "article.case.card",
    heading(report, row, result),
    sent.some(Boolean) && section("Input", null, sent),
    section(
      "Output",
      toggle,
      attempts.length > 1 && h("div.row", attemptTabs(attempts, attempts.indexOf(attempt))),
      body,
      baselineNote(base) && h("small", baselineNote(base)),
    ),
    section("Assertions", build, attempt.error ? h("small", "There was no reply to grade.") : assertions(attempt, old)),
    otherModels(row),
    section(
      "Run it again",
      [copyButton("Copy link", () => location.href), copyButton("Copy command", () => command, { "data-key": "c" })],
      h("pre.code.command", command),
    ),
  );
}
