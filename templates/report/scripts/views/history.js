// A suite's stored runs: over time, by prompt version, and the cases that keep flipping.
import { barList } from "report/charts/bars.js";
import { frontierPlot, legend, seriesClass, trendPlot } from "report/charts/trends.js";
import { caseLink, update } from "report/state.js";
import { h } from "report/ui/dom.js";
import { moment } from "report/ui/format.js";
import { dataTable } from "report/ui/tables.js";
import { badge, card, menu, plainBadge } from "report/ui/widgets.js";
import { frame, notices, scopeMenu } from "report/views/frame.js";

function trendCard(history, trend, options) {
  const picture = trendPlot(trend, history.rounds, options);
  return card(trend.name, trend.note, picture, trend.series.length > 1 && legend(trend.series));
}

function changeCell({ change, change_tone: tone, change_note: note }) {
  if (!note) return null;
  return [change && h(`b.toned.delta.${tone}`, change), " ", h("small", note)];
}

function versionsCard(history) {
  function nameCell({ number, colour, name }) {
    return [h(`span.number.${seriesClass(colour)}`, number), " ", h("code", name)];
  }

  const columns = [
    { heading: "Prompt", kind: "name", cell: nameCell },
    history.models.length > 1 && { heading: "Model", cell: (row) => row.model },
    { heading: "Runs", cell: (row) => row.runs },
    { heading: "Pass rate", cell: (row) => [row.pass_rate, " ", row.errored && badge("errored", row.errored)] },
    { heading: "Change", kind: "long", cell: changeCell },
    { heading: "Cost for each case", cell: (row) => row.cost },
    { heading: "Cost for each passed case", cell: (row) => row.cost_per_pass },
    { heading: "Mean latency", cell: (row) => row.latency },
    { heading: "On the frontier", cell: (row) => row.frontier },
  ];
  const note = "newest first. A change is from the model's previous version, on the cases that both graded.";
  return card("Prompt versions", note, dataTable(history.versions, columns, history.versions));
}

function frontierCard(history, frontier) {
  const series = history.models.map((name, colour) => ({ name, colour }));
  return card(frontier.name, frontier.note, frontierPlot(frontier), series.length > 1 && legend(series));
}

/** One model at a time, since each flips on its own cases. */
function flippersCard(report, history, state) {
  const { flippers } = history;
  if (flippers.length === 0) return null;
  const wanted = state.model ?? report.runs[state.run]?.model;
  const chosen = flippers.find(({ model }) => model === wanted) ?? flippers[0];
  const bars = chosen.bars.map((bar) => {
    const result = report.runs[chosen.run]?.casesById.get(bar.name);
    return result ? { ...bar, name: result.name, href: caseLink(result) } : bar;
  });
  const options = flippers.map(({ model }) => [model, model]);
  const modelMenu =
    options.length > 1 &&
    h(
      "div",
      menu("Model", options, chosen.model, (model) => update({ model })),
    );
  const note = `from one run of ${chosen.model} to the next`;
  return card("Cases that flip most", note, modelMenu, barList(chosen.bars, bars));
}

function runsCard(history) {
  const columns = [
    { heading: "Started", kind: "name", cell: (run) => h("span", { title: `Run ${run.id}` }, moment(run.started_at)) },
    { heading: "Verdict", cell: (run) => plainBadge(run.status) },
    { heading: "Prompt", cell: (run) => h("code", run.version) },
    history.models.length > 1 && { heading: "Model", cell: (run) => run.model },
    { heading: "Pass rate", kind: "long", cell: (run) => [run.pass_rate, " ", h("small", run.cases)] },
    { heading: "Cost for each passed case", cell: (run) => run.cost_per_pass },
    { heading: "Mean latency", cell: (run) => run.latency },
    { heading: "Commit", cell: (run) => h("code", run.commit) },
    { heading: "Run", kind: "long", cell: (run) => h("code", run.id) },
  ];
  return card("Runs", "newest first", dataTable(history.runs, columns, history.runs, 10));
}

export function drawHistory(report, state) {
  const { histories } = report;
  if (histories.length === 0) return frame("History", null, h("p.card.empty", report.no_history));

  const history = histories.find(({ run_indexes: runs }) => runs.includes(Number(state.run))) ?? histories[0];
  const options = histories.map(({ suite, run_indexes: runs }) => [runs[0], suite]);
  return frame(
    "History",
    scopeMenu(options, history.run_indexes[0]),
    notices(history.notes),
    trendCard(history, history.pass_rate, { isWide: true }),
    history.versions.length > 0 && versionsCard(history),
    h(
      "div.cards.small",
      history.trends.map((trend) => trendCard(history, trend)),
    ),
    h(
      "div.cards",
      history.frontiers.map((frontier) => frontierCard(history, frontier)),
    ),
    flippersCard(report, history, state),
    runsCard(history),
  );
}
