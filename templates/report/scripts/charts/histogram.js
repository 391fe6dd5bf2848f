// A distribution, with its median and its 95th percentile.
import { at, axis, marker, plot } from "report/charts/plot.js";
import { svg } from "report/ui/dom.js";

const COLUMN_GAP = 0.12; // of a column's width

export function histogram({ name, note, bins, ticks, median, p95 }) {
  const counts = axis({ most: Math.max(...bins.map((bin) => bin.count)), unit: "count" });

  function column(bin, index) {
    if (bin.count === 0) return null;
    const height = counts.place(bin.count);
    const box = {
      x: at((index + COLUMN_GAP / 2) / bins.length),
      y: at(1 - height),
      width: at((1 - COLUMN_GAP) / bins.length),
      height: at(height),
      rx: 2,
    };
    return svg("rect.column", box, svg("title", bin.title));
  }

  const xTicks = ticks.map((label, index) => ({ place: index / (ticks.length - 1), label }));
  const markers =
    median === p95 ? marker(median, "p50, p95", "end") : [marker(median, "p50", "end"), marker(p95, "p95", "start")];
  return plot({ label: `${name}: ${note}`, xTicks, yTicks: counts.ticks }, bins.map(column), markers);
}
