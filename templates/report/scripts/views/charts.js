// One run in pictures. A bar or a cell links to its cases.
import { META, metadataGroups } from "../cases/filter.js";
import { barRows } from "../charts/bars.js";
import { confusions } from "../charts/confusion.js";
import { histogram } from "../charts/histogram.js";
import { casesLink } from "../state.js";
import { h } from "../ui/dom.js";
import { clip, duration, number, percent } from "../ui/format.js";
import { card, paged, scroller, table } from "../ui/widgets.js";
import { page } from "./page.js";

const OUTCOMES = ["passed", "failed", "errored"];

/** Bars of outcomes, the lowest pass rate first. */
function passRates(tallies) {
  const bars = tallies.map((tally) => {
    const total = tally.passed + tally.failed + tally.errored || 1;
    const errored = tally.errored > 0 && `, ${number(tally.errored)} errored`;
    const value = [h("b", percent(tally.passed / total)), ` ${number(tally.passed)} of ${number(total)}`, errored];
    return { ...tally, value, parts: OUTCOMES.map((status) => [status, tally[status] / total]) };
  });
  return barRows(bars.sort((a, b) => a.parts[0][1] - b.parts[0][1]));
}

function byAssertion(run) {
  const tallies = run.summary.assertions.map((tally) => ({
    ...tally,
    name: tally.label,
    href: tally.failed > 0 && casesLink(run, { assertion: tally.label }),
  }));
  return tallies.length > 0 && card("Pass rate by assertion", "in attempts", passRates(tallies));
}

function byMetadata(run) {
  return metadataGroups(run.rows).map(([key, values]) => {
    const tallies = values.map(([value, rows]) => ({
      name: clip(value, 80),
      href: casesLink(run, { [META + key]: value }),
      ...Object.fromEntries(OUTCOMES.map((status) => [status, rows.filter((row) => row.status === status).length])),
    }));
    return card(`Pass rate by ${key}`, "in cases", passRates(tallies));
  });
}

function distribution(name, values, options) {
  if (!values.length) return null;
  const { note, picture } = histogram(name, values, options);
  return card(name, note, picture);
}

function classScores(run) {
  const { macro_f1, accuracy, classes } = run.classification;
  const row = ({ label, precision, recall, f1, support }) => [
    h("a", { href: casesLink(run, { expected: label }) }, label),
    ...[precision, recall, f1].map((score) => score.toFixed(2)),
    number(support),
  ];
  const draw = (some) => scroller("Classes", table(["Class", "Precision", "Recall", "F1", "Support"], some.map(row)));
  const note = `macro F1 ${macro_f1.toFixed(2)} · accuracy ${percent(accuracy)}`;
  return card("Classes", note, paged(classes.toSorted((a, b) => a.f1 - b.f1), 10, draw));
}

export const chartsView = ({ runs }) => (state) => {
  const run = runs[state.run] ?? runs[0];
  const whole = run.rows.length === run.summary.total; // a part of the cases would draw a false picture
  const cards = [
    whole && distribution("Scores", run.rows.flatMap((row) => row.score ?? []), { format: number, noun: "case", most: 100 }),
    whole && distribution("Latency", run.rows.flatMap((row) => row.latencies), { format: duration, noun: "call" }),
    run.classification && !run.outputs_omitted && [whole && card("Confusions", "in cases", confusions(run)), classScores(run)],
    byAssertion(run),
    whole && byMetadata(run),
  ];
  const notice = !whole && h("p.notice", "This page holds only some of the run's cases, so the charts that need them all are left out.");
  return page("Charts", runs.map(({ index, title }) => [index, title]), run.index, notice, h("div.cards", cards));
};
