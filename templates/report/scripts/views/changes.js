// One run against its baseline: the cases that broke and were fixed, the parts, the scores and the judge's choices.
import { comparedOutputs } from "report/case/output.js";
import { bar } from "report/charts/bars.js";
import { shiftPlotter, shiftText } from "report/charts/shifts.js";
import { caseLink, casesLink } from "report/state.js";
import { h } from "report/ui/dom.js";
import { paged } from "report/ui/folding.js";
import { clip, count, number } from "report/ui/format.js";
import { dataTable } from "report/ui/tables.js";
import { badge, card, tiles } from "report/ui/widgets.js";
import { chooseRun, frame, notices } from "report/views/frame.js";

const CASES_SHOWN = 4;

function outcomeCard(run, changes) {
  const counts = changes.counts.map(({ change, text }) => {
    return h(`a.badge.${change}`, { href: casesLink(run, { change }) }, text);
  });
  const heading = h(
    "div.lead",
    h("div.row", badge(changes.outcome), h("h2", changes.title), counts),
    h("p.phrase", changes.reason),
  );
  return h("section.card", heading, changes.tiles.length > 0 && tiles(changes.tiles));
}

/** Two agents often end with the same words, so what stands for a transcript is the tools that it called. */
function inBrief({ output, steps = [] }) {
  const tools = steps.filter((step) => step.kind === "call").map((step) => step.tool);
  if (tools.length === 0) return output;
  return `${tools.join(" → ")}\n${output ?? ""}`;
}

/** A case with its old and its new output. */
function changedCase(result, filters) {
  const attempt = result.attempts[result.telling_attempt];
  const reason = result.reasons?.[0] ?? result.baseline_reasons?.[0];
  const title = h(
    "div.row",
    h("a", { href: caseLink(result, filters) }, result.name),
    result.standing === "unconfirmed" && badge(result.standing),
  );
  const note = reason && h("small", result.reasons ? "" : "It failed with ", clip(reason, 200));
  if (!result.baseline) return h("li.stack", title, note);

  const { before, after } = comparedOutputs(inBrief(result.baseline), inBrief(attempt));
  const side = (name, output) => output && h("div", h("small", name), output);
  return h("li.stack", title, note, h("div.sides", side("Baseline", before), side("This change", after)));
}

function casesCard(run, { title, note, cases, filtersOf }) {
  if (cases.length === 0) return null;
  const draw = (some) =>
    h(
      "ul.changed-cases",
      some.map((result) => changedCase(result, filtersOf(result))),
    );
  return card(
    title,
    `${count(cases.length, "case")} ${note}`,
    paged(`${run.index} ${title}`, cases, CASES_SHOWN, draw),
  );
}

function brokenAndFixed(run) {
  const withStanding = (standing) => run.cases.filter((result) => result.standing === standing);
  const broken = [...withStanding("regressed"), ...withStanding("unconfirmed")];
  const filtersOf = ({ change }) => ({ change });
  return [
    casesCard(run, { title: "Broken", note: "went from pass to fail", cases: broken, filtersOf }),
    casesCard(run, { title: "Fixed", note: "went from fail to pass", cases: withStanding("fixed"), filtersOf }),
  ];
}

/** A table of changes, each drawn with its interval. `extraColumns` come before the drawing. */
function shiftTable(run, title, rows, extraColumns = []) {
  const drawShift = shiftPlotter(rows.map((row) => row.shift));
  const name = (row) => (row.filters ? h("a", { href: casesLink(run, row.filters) }, row.name) : row.name);
  const columns = [
    { heading: "Name", kind: "name", cell: (row) => [name(row), " ", row.worse && badge("worse")] },
    { heading: "Baseline", cell: (row) => row.before },
    { heading: "This change", cell: (row) => row.after },
    ...extraColumns,
    { heading: "Change in points (95% CI)", kind: "long", cell: (row) => shiftText(row.shift) },
    { heading: "Worse · better", kind: "picture", cell: (row) => drawShift(row.shift) },
  ];
  return dataTable(`${run.index} ${title}`, columns, rows, 8);
}

function partsCard(run, { title, rows }) {
  const counts = [
    { heading: "Broken", cell: (row) => number(row.broken) },
    { heading: "Fixed", cell: (row) => number(row.fixed) },
  ];
  return card(title, "pass rates, worst first", shiftTable(run, title, rows, counts));
}

function preferenceCard(run, preference) {
  const counts = preference.counts.map(({ outcome, text }) => {
    return h(`a.badge.${outcome}`, { href: casesLink(run, { preference: outcome }) }, text);
  });
  return card(
    "Which is better",
    `judged by ${preference.model}, in both orders`,
    h("blockquote.text", preference.rubric),
    h("div.duel", bar(preference.parts), h("div.row", counts)),
    h("p.phrase", preference.reason),
    h("small", preference.facts),
  );
}

function lossesCard(run) {
  const cases = run.cases.filter((result) => result.preference?.outcome === "loss");
  const filtersOf = () => ({ preference: "loss" });
  return casesCard(run, { title: "Losses", note: "where the judge preferred the baseline", cases, filtersOf });
}

export function drawChanges(report, state) {
  const { run, scope } = chooseRun(
    report.runs.filter((each) => each.changes),
    state,
  );
  const { changes } = run;
  return frame(
    "Changes",
    scope,
    outcomeCard(run, changes),
    notices(changes.unchecked),
    brokenAndFixed(run),
    changes.preference && [preferenceCard(run, changes.preference), lossesCard(run)],
    changes.scores.length > 0 && card("Scores", "each assertion's mean", shiftTable(run, "Scores", changes.scores)),
    changes.parts.map((parts) => partsCard(run, parts)),
  );
}
