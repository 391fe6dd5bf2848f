// One run in pictures. A bar or a cell links to its cases.
import { barList } from "report/charts/bars.js";
import { histogram } from "report/charts/histogram.js";
import { confusionMatrix } from "report/charts/matrix.js";
import { casesLink } from "report/state.js";
import { h } from "report/ui/dom.js";
import { dataTable } from "report/ui/tables.js";
import { card } from "report/ui/widgets.js";
import { chooseRun, frame, notices } from "report/views/frame.js";

function barCard(run, title, note, bars) {
  if (bars.length === 0) return null;
  const linked = bars.map((bar) => ({ ...bar, href: bar.filters && casesLink(run, bar.filters) }));
  return card(title, note, barList(`${run.index} ${title}`, linked));
}

function classCard(run, { note, classes }) {
  const columns = [
    {
      heading: "Class",
      kind: "name",
      cell: ({ label }) => h("a", { href: casesLink(run, { expected: label }) }, label),
    },
    { heading: "Precision", cell: (row) => row.precision },
    { heading: "Recall", cell: (row) => row.recall },
    { heading: "F1", cell: (row) => row.f1 },
    { heading: "Cases", cell: (row) => row.support },
  ];
  return card("Classes", note, dataTable(`${run.index} classes`, columns, classes, 10));
}

function classifierCards(run, classifier) {
  return [
    barCard(run, "Confusions", "expected → answered, most frequent first", classifier.confusions),
    classifier.matrix &&
      card("Confusion matrix", "each column is the class that was answered", confusionMatrix(run, classifier.matrix)),
    classCard(run, classifier),
  ];
}

function reliabilityCard(run, rows) {
  const columns = [
    { heading: "Samples", kind: "name", cell: ({ k }) => `k = ${k}` },
    { heading: "Any passes (pass@k)", cell: (row) => row.pass_at_k },
    { heading: "All pass (pass^k)", cell: (row) => row.pass_all_k },
  ];
  return card("Reliability", "what k samples of a case achieve", dataTable(`${run.index} reliability`, columns, rows));
}

export function drawCharts(report, state) {
  const { run, scope } = chooseRun(report.runs, state);
  const { charts } = run;
  const cards = [
    charts.classifier && classifierCards(run, charts.classifier),
    barCard(run, "Pass rate by assertion", "in attempts", charts.assertions),
    barCard(run, "Mean score by assertion", "with its 95% interval", charts.scores),
    charts.metadata.map(({ key, bars }) => barCard(run, `Pass rate by ${key}`, "in cases", bars)),
    charts.reliability.length > 0 && reliabilityCard(run, charts.reliability),
    charts.histograms.map((each) => card(each.name, each.note, histogram(each))),
  ];
  return frame("Charts", scope, notices(charts.left_out), h("div.cards", cards));
}
