// One suite's models or prompts side by side: which is ahead, their totals, and each case under each of them.
import { bar } from "report/charts/bars.js";
import { shiftPlotter, shiftText } from "report/charts/shifts.js";
import { caseLink, casesLink, update } from "report/state.js";
import { h } from "report/ui/dom.js";
import { paged } from "report/ui/folding.js";
import { clip, count, number } from "report/ui/format.js";
import { groupBy, unique } from "report/ui/lists.js";
import { dataTable, table } from "report/ui/tables.js";
import { badge, card, chip, plainBadge, statusIcon } from "report/ui/widgets.js";
import { frame, scopeMenu } from "report/views/frame.js";

const CASES_SHOWN = 50;

function runLink(run) {
  return h("a", { href: casesLink(run) }, run.variant);
}

function rankingCard(report, { conclusion, note, measure, ranking }) {
  const drawShift = shiftPlotter(ranking.map((entry) => entry.behind));
  const columns = [
    { heading: "Run", kind: "name", cell: (entry) => runLink(report.runs[entry.run]) },
    { heading: measure, cell: (entry) => h("b", entry.value) },
    { heading: "Standing", cell: (entry) => badge(entry.tone, entry.standing) },
    { heading: "Points behind (95% CI)", kind: "long", cell: (entry) => entry.behind && shiftText(entry.behind) },
    { heading: "Behind · ahead", kind: "picture", cell: (entry) => entry.behind && drawShift(entry.behind) },
  ];
  return card("Which is ahead", note, h("p.conclusion", conclusion), dataTable(ranking, columns, ranking));
}

function totalsCard(report, { totals }) {
  const columns = [
    { heading: "Run", kind: "name", cell: (row) => runLink(report.runs[row.run]) },
    { heading: "Verdict", cell: (row) => plainBadge(row.status) },
    {
      heading: "Pass rate (95% CI)",
      kind: "long",
      cell: (row) => [h("b", row.pass_rate), " ", h("small", row.interval)],
    },
    { heading: "Errored", cell: (row) => (row.errored ? badge("errored", row.errored) : "none") },
    { heading: "Mean score", cell: (row) => row.score },
    { heading: "Cost for each answered case", cell: (row) => row.cost },
    { heading: "Mean latency", cell: (row) => row.latency },
  ];
  return card("Totals", "over all cases", dataTable(totals, columns, totals));
}

/** Each case with its result under each run. */
function lineUp(runs) {
  const ids = unique(runs.flatMap((run) => [...run.casesById.keys()]));
  return ids.map((id) => {
    const results = runs.map((run) => run.casesById.get(id));
    const statuses = results.map((result) => result?.status);
    return { name: results.find(Boolean).name, results, statuses, differs: unique(statuses).length > 1 };
  });
}

/** How many cases have each combination of outcomes. */
function agreementCard(runs, rows) {
  const patterns = groupBy(rows, ({ statuses }) => [statuses.join()]).map(([, alike]) => alike);
  const outcome = (status) => (status ? plainBadge(status) : "–");
  const columns = [
    { heading: "Cases", kind: "name", cell: (alike) => h("b", count(alike.length, "case")) },
    ...runs.map((run, index) => ({ heading: run.variant, cell: ([first]) => outcome(first.statuses[index]) })),
    {
      heading: "Share",
      kind: "picture",
      cell: (alike) => bar([{ status: "interval", share: alike.length / rows.length }]),
    },
  ];
  return card("Where they agree", "cases with the same outcomes", dataTable(runs[0], columns, patterns, 8));
}

function resultCell(result) {
  if (!result) return "–";
  const text = result.attempts[result.telling_attempt].output || (result.reasons?.[0] ?? "");
  return h(
    `a.cell.${result.status}`,
    { href: caseLink(result) },
    statusIcon(result.status),
    h("span", clip(text, 140)),
  );
}

function gridCard(runs, rows, onlyDiffering) {
  const differing = rows.filter((row) => row.differs);
  const shown = onlyDiffering ? differing : [...differing, ...rows.filter((row) => !row.differs)];
  const onclick = () => update({ differ: onlyDiffering ? null : 1 });
  const toggle = chip(
    { id: "differ", pressed: onlyDiffering, onclick },
    "Only where they differ ",
    h("span", number(differing.length)),
  );
  const columns = [
    { heading: "Case", cell: (row) => h("b", row.name) },
    ...runs.map((run, index) => ({ heading: run.variant, cell: (row) => resultCell(row.results[index]) })),
  ];
  const grid = paged(`${runs[0].index} grid`, shown, CASES_SHOWN, (some) => h("div.grid", table(columns, some)));
  return card("Case by case", "differences first", h("div", toggle), grid);
}

export function drawStandings(report, state) {
  const hasRun = ({ totals }) => totals.some(({ run }) => String(run) === state.run);
  const standings = report.standings.find(hasRun) ?? report.standings[0];
  const runs = standings.totals.map(({ run }) => report.runs[run]);
  const rows = lineUp(runs);
  const options = report.standings.map(({ suite, totals }) => [totals[0].run, suite]);
  return frame(
    standings.title,
    scopeMenu(options, runs[0].index),
    standings.ranking.length > 0 && rankingCard(report, standings),
    totalsCard(report, standings),
    agreementCard(runs, rows),
    gridCard(runs, rows, "differ" in state),
  );
}
