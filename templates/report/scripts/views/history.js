// A suite's stored runs: over time, by prompt version and model, and the cases that keep flipping.
import { groups } from "../cases/filter.js";
import { barRows } from "../charts/bars.js";
import { frontier, onFrontier, series, trend } from "../charts/trends.js";
import { caseLink } from "../state.js";
import { h, svg } from "../ui/dom.js";
import { count, duration, moment, money, number, percent } from "../ui/format.js";
import { card, paged, plainBadge, scroller, table } from "../ui/widgets.js";
import { page } from "./page.js";

const PASS_RATE = { name: "Pass rate", key: "pass_rate", format: percent };
const COSTS = [
  { name: "Cost a case", key: "avg_cost_usd", format: money },
  { name: "Mean latency", key: "avg_latency_ms", format: duration },
];
const MEASURES = [PASS_RATE, ...COSTS];

const figure = (entry, { key, format }) => (entry[key] == null ? "unknown" : format(entry[key]));

/** The mean figures of each prompt version under each model, oldest first. */
function toVersions(runs) {
  return groups(runs, (run) => [JSON.stringify([run.prompt_version, run.model])])
    .map(([, own]) => own)
    .sort(([a], [b]) => runs.indexOf(a) - runs.indexOf(b))
    .map((own, at) => {
      const mean = (key) => (own.some((run) => run[key] == null) ? null : own.reduce((sum, run) => sum + Number(run[key]), 0) / own.length);
      return { ...own[0], number: at + 1, runs: own.length, ...Object.fromEntries(MEASURES.map(({ key }) => [key, mean(key)])) };
    });
}

function movement(version, before, measure) {
  const { key, format } = measure;
  const by = before?.[key] == null || version[key] == null ? 0 : version[key] - before[key];
  if (Math.abs(by) < 1e-12) return null;
  const amount = measure === PASS_RATE ? `${number(Math.abs(by) * 100)} pts` : format(Math.abs(by));
  return h(`span.delta.${by > 0 === (measure === PASS_RATE) ? "passed" : "failed"}`, `${by > 0 ? "+" : "−"}${amount}`);
}

function versionTable(versions, models) {
  const row = (version, at) => {
    const before = versions.slice(0, at).findLast(({ model }) => model === version.model);
    return [
      h(`span.number.${series(models, version.model)}`, version.number),
      h("code", version.prompt_version),
      version.model,
      number(version.runs),
      ...MEASURES.map((measure) => [figure(version, measure), " ", movement(version, before, measure)]),
      onFrontier(version, versions, COSTS.map(({ key }) => key)) ? h("b", "yes") : h("span.muted", "no"),
    ];
  };
  const headings = ["No.", "Prompt", "Model", "Runs", ...MEASURES.map(({ name }) => name), "On the frontier"];
  return paged(versions.map(row).reverse(), 12, (some) => scroller("Versions", table(headings, some)));
}

function runTable(runs) {
  const row = (run) => [
    moment(run.started_at),
    plainBadge(run.status),
    h("code", run.prompt_version),
    run.model,
    number(run.total),
    ...MEASURES.map((measure) => figure(run, measure)),
    h("code", run.commit?.slice(0, 7) ?? "–"),
    h("code", run.id),
  ];
  const headings = ["Started", "Verdict", "Prompt", "Model", "Cases", ...MEASURES.map(({ name }) => name), "Commit", "Run"];
  return paged(runs.toReversed(), 10, (some) => scroller("Runs", table(headings, some.map(row))));
}

function flipperBars(flippers, current) {
  return barRows(
    flippers.map(({ id, flips, runs }) => ({
      name: id,
      href: current?.byId.has(id) && caseLink(current.byId.get(id)),
      value: `${count(flips, "flip")} in ${count(runs, "run")}`,
      parts: [["flaky", flips / Math.max(runs - 1, flips)]],
    })),
  );
}

function pictures({ runs, flippers }, current) {
  const models = [...new Set(runs.map((run) => run.model))];
  const versions = toVersions(runs);
  const varying = (entries) => COSTS.filter(({ key }) => entries.some((entry) => entry[key] > 0));
  const sample = (model) => svg("svg", { "aria-hidden": "true" }, svg(`line.${series(models, model)}`, { x2: "100%", y1: 2, y2: 2 }));
  const legend = () => h("div.row.legend", models.map((model) => h("span.key", sample(model), model)));
  const overTime = (measure, note) => card(measure.name, note, trend(runs, models, measure), legend());
  const against = (measure) =>
    card(`Pass rate against ${measure.name.toLowerCase()}`, "filled versions are unbeaten", frontier(versions, models, measure), legend());
  return [
    overTime(PASS_RATE, `${count(runs.length, "run")} with 95% intervals; a dashed line starts a prompt version`),
    h("div.cards", varying(runs).map((measure) => overTime(measure))),
    card("Prompt versions", "means over each version's runs, and the change from the model's version before", versionTable(versions, models)),
    versions.length > 1 && h("div.cards", varying(versions).map(against)),
    flippers.length > 0 && card("Cases that flip most", "from one run to the next", flipperBars(flippers, current)),
    card("Runs", "newest first", runTable(runs)),
  ];
}

export const historyView = (report) => (state) => {
  // A prompt's versions share a history under one name, so a run finds its own by id first.
  const historyOf = (run) =>
    report.history.find(({ runs }) => runs.some(({ id }) => id === run.id)) ?? report.history.find(({ suite }) => suite === run.suite);
  const owners = groups(report.runs, (run) => (historyOf(run)?.runs.length > 1 ? [historyOf(run)] : []));
  const [history, members] = owners.find(([, runs]) => runs.includes(report.runs[state.run])) ?? owners[0] ?? [];
  const advice = h("p.card.empty", "History appears from a suite's second whole run. In CI, keep ", h("code", ".promptjury/"), " between runs with a cache.");
  const options = owners.map(([{ suite }, [run]]) => [run.index, suite]);
  return page("History", options, members?.[0].index, history ? pictures(history, members[0]) : advice);
};
