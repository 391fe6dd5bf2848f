// A suite's runs over time, and its versions by pass rate against cost or latency.
import { at, axis, dot, marker, plot, polyline } from "report/charts/plot.js";
import { h, svg } from "report/ui/dom.js";
import { moment } from "report/ui/format.js";

const COLOURS = 6; // as `.series-0` and so on in charts.css
const FULL_SCALES = { percent: 1, score: 100 };
const NARROW_SCREEN = 600;
const VERSION_RADIUS = 10;
const SAME_SPOT = { x: 0.1, y: 0.12 }; // Two numbers that are closer than this would print over each other.

export function seriesClass(index) {
  return `series.series-${index % COLOURS}`;
}

export function legend(series) {
  const keys = series.map(({ name, colour }) => {
    const line = svg(`line.${seriesClass(colour)}`, { x2: "100%", y1: 2, y2: 2 });
    return h("span.key", svg("svg", { "aria-hidden": "true" }, line), name);
  });
  return h("div.row.legend", keys);
}

/** A dashed line where each prompt version starts, with its name where there is room. */
function versionMarkers(rounds, isWide) {
  const room = isWide && innerWidth > NARROW_SCREEN ? 0.11 : 0.3;
  const markers = [];
  let lastNamed = -Infinity;
  for (const [index, round] of rounds.entries()) {
    if (!round.new_version) continue;
    const x = index / rounds.length;
    const hasRoom = x - lastNamed >= room && x <= 1 - room * 0.6;
    if (hasRoom) lastNamed = x;
    markers.push(marker(x, hasRoom && round.new_version, "start"));
  }
  return markers;
}

/** A rate or a score is shown up to its full scale, from a little under its lowest value. A cost starts at zero. */
function trendAxis(values, unit) {
  const fullScale = FULL_SCALES[unit];
  if (!fullScale) return axis({ most: Math.max(...values), unit });
  return axis({ least: Math.min(...values, 0.8 * fullScale), most: fullScale, unit });
}

/** A line for each series. Runs that were started together share a place, and the places are evenly spaced. */
export function trendPlot({ name, unit, series }, rounds, { isWide = false } = {}) {
  const values = series.flatMap(({ points }) => points.flatMap((point) => point.interval ?? point.value));
  const scale = trendAxis(values, unit);

  function line({ colour, points }) {
    const classes = seriesClass(colour);
    const placed = points.map((point) => ({
      ...point,
      x: (point.round + 0.5) / rounds.length,
      y: scale.place(point.value),
    }));
    const whiskers = placed
      .filter((point) => point.interval)
      .map(({ x, interval }) => {
        return polyline(
          `${classes}.whisker`,
          interval.map((bound) => ({ x, y: scale.place(bound) })),
        );
      });
    const dots = placed.map((point) => dot(`${classes}.${point.hollow ? "hollow" : ""}`, point, 3.5, point.title));
    return [whiskers, polyline(classes, placed), dots];
  }

  const xTicks = [
    { place: 0, label: moment(rounds[0].started_at) },
    { place: 1, label: moment(rounds.at(-1).started_at) },
  ];
  const frame = { label: `${name} over time. The table of runs has the figures.`, xTicks, yTicks: scale.ticks };
  return plot(frame, versionMarkers(rounds, isWide), series.map(line));
}

function axisAround(values, unit, ceiling = Infinity) {
  const least = Math.min(...values) * 0.95;
  const most = Math.min(Math.max(...values) * 1.05, ceiling);
  return axis({ least, most, unit, steps: 2.5 });
}

/** Only one version is numbered where several are in the same spot. The others are small dots. */
function chooseNumbered(points) {
  const numbered = [];
  const bestFirst = points.toSorted((a, b) => b.unbeaten - a.unbeaten || b.number - a.number);
  for (const point of bestFirst) {
    const isNear = (other) => Math.abs(other.x - point.x) < SAME_SPOT.x && Math.abs(other.y - point.y) < SAME_SPOT.y;
    if (!numbered.some(isNear)) numbered.push(point);
  }
  return numbered;
}

export function frontierPlot({ name, unit, points }) {
  const across = axisAround(
    points.map((point) => point.cost),
    unit,
  );
  const up = axisAround(
    points.map((point) => point.pass_rate),
    "percent",
    1,
  );
  const placed = points.map((point) => ({ ...point, x: across.place(point.cost), y: up.place(point.pass_rate) }));
  const numbered = chooseNumbered(placed);
  const classesOf = (point) => `${seriesClass(point.colour)}.${point.unbeaten ? "best" : "hollow"}`;

  function numberedDot(point) {
    const position = { x: at(point.x), y: at(1 - point.y), dy: 4, "text-anchor": "middle" };
    return [
      dot(classesOf(point), point, VERSION_RADIUS, point.title),
      svg(`text.${classesOf(point)}`, position, point.number),
    ];
  }

  const edge = placed.filter((point) => point.unbeaten).sort((a, b) => a.x - b.x);
  const smallDots = placed
    .filter((point) => !numbered.includes(point))
    .map((point) => dot(classesOf(point), point, 4, point.title));
  const frame = { label: `${name}. The table of versions has the figures.`, xTicks: across.ticks, yTicks: up.ticks };
  return plot(frame, polyline("marker", edge), smallDots, numbered.map(numberedDot));
}
