// A suite's runs over time, and its versions by quality against cost or latency.
import { svg } from "../ui/dom.js";
import { clip, moment, percent } from "../ui/format.js";
import { at, axis, dot, marker, path, plot } from "./plot.js";

export const series = (models, model) => `series.series-${models.indexOf(model) % 6}`;

/** Runs of one prompt under different models, which share a place on the time axis. */
function toRounds(runs) {
  const rounds = [];
  for (const run of runs) {
    const joins = rounds.at(-1)?.every((other) => other.model !== run.model && other.prompt_version === run.prompt_version);
    if (joins) rounds.at(-1).push(run);
    else rounds.push([run]);
  }
  return rounds;
}

/** A line for each model. Runs are evenly spaced, and a marker shows where the prompt changed. */
export function trend(runs, models, { name, key, format }) {
  const known = runs.filter((run) => run[key] != null);
  const y = axis(key === "pass_rate" ? 1 : Math.max(...known.map((run) => run[key])), format);
  const rounds = toRounds(runs);
  const place = (run) => (rounds.findIndex((round) => round.includes(run)) + 0.5) / rounds.length;
  const lines = models.map((model) => {
    const kind = series(models, model);
    const points = known.filter((run) => run.model === model).map((run) => ({ run, x: place(run), y: y.place(run[key]) }));
    const whisker = ({ run, x }) => path(`${kind}.whisker`, run.pass_rate_interval.map((bound) => ({ x, y: bound })));
    const title = (run) => `${format(run[key])} · ${model} · prompt ${run.prompt_version} · ${moment(run.started_at)}`;
    return [key === "pass_rate" && points.map(whisker), path(kind, points), points.map((point) => dot(kind, point, 3.5, title(point.run)))];
  });
  let named = -1;
  const versions = rounds.map(([run], n) => {
    if (run.prompt_version === rounds[n - 1]?.[0].prompt_version) return null;
    const x = n / rounds.length;
    const hasRoom = x - named > (innerWidth < 600 ? 0.28 : 0.16) && x < 0.92;
    if (hasRoom) named = x;
    return marker(x, hasRoom && clip(run.prompt_version, 8), "start");
  });
  const dates = [[0, moment(runs[0].started_at)], [1, moment(runs.at(-1).started_at)]];
  return plot(`${name} over time; the table of runs has the figures`, dates, y.ticks, versions, lines);
}

/** Whether no other version is as good in pass rate and in each of `costs`, and better in one. */
export function onFrontier(version, versions, costs) {
  const gains = (other) => [
    other.pass_rate - version.pass_rate,
    // An unknown figure is only as good as another unknown one.
    ...costs.map((key) => ((version[key] == null) === (other[key] == null) ? version[key] - other[key] : -1)),
  ];
  return !versions.map(gains).some((each) => each.every((gain) => gain >= 0) && each.some((gain) => gain > 0));
}

export function frontier(versions, models, { name, key, format }) {
  const known = versions.filter((version) => version[key] != null);
  const around = (field, format, ceiling) => {
    const values = known.map((version) => version[field]);
    const [least, most] = [Math.min(...values) * 0.95, Math.min(Math.max(...values) * 1.05, ceiling)];
    return axis(most, format, { least, steps: 3 });
  };
  const [across, up] = [around(key, format, Infinity), around("pass_rate", percent, 1)];
  const point = (version) => ({ x: across.place(version[key]), y: up.place(version.pass_rate) });
  const best = known.filter((version) => onFrontier(version, known, [key]));
  const marks = [...known.filter((version) => !best.includes(version)), ...best].map((version) => {
    const kind = `${series(models, version.model)}.${best.includes(version) ? "best" : "beaten"}`;
    const title = `${version.prompt_version} · ${version.model}: ${percent(version.pass_rate)} at ${format(version[key])}`;
    const { x, y } = point(version);
    return [dot(kind, { x, y }, 10, title), svg(`text.${kind}`, { x: at(x), y: at(1 - y), dy: 4, "text-anchor": "middle" }, version.number)];
  });
  const edge = path("marker", best.map(point).sort((a, b) => a.x - b.x));
  return plot(`Pass rate against ${name.toLowerCase()}; the table of versions has the figures`, across.ticks, up.ticks, edge, marks);
}
