// A distribution, with its median and 95th percentile.
import { svg } from "../ui/dom.js";
import { count, number } from "../ui/format.js";
import { at, axis, marker, plot } from "./plot.js";

const BINS = 20;

/** `most` is where the axis should end; by default, at the largest value. */
export function histogram(name, values, { format, noun, most }) {
  const sorted = Float64Array.from(values).sort();
  const percentile = (p) => sorted[Math.ceil((p * sorted.length) / 100) - 1]; // by nearest rank
  const [p50, p95] = [percentile(50), percentile(95)];
  // One slow call should not squeeze the rest into a single bar, so the last bar takes what lies beyond the axis.
  const x = axis(most ?? Math.min(sorted.at(-1), p95 * 3), format);
  const beyond = sorted.at(-1) > x.end;
  const bins = Array(BINS).fill(0);
  for (const value of sorted) bins[Math.min(Math.floor((value * BINS) / x.end), BINS - 1)]++;
  const y = axis(Math.max(...bins), number, { whole: true });
  const column = (total, n) => {
    const range = `${format((n * x.end) / BINS)} to ${format(n === BINS - 1 && beyond ? sorted.at(-1) : ((n + 1) * x.end) / BINS)}`;
    const box = { x: at((n + 0.06) / BINS), width: at(0.88 / BINS), y: at(1 - y.place(total)), height: at(y.place(total)), rx: 2 };
    return total > 0 && svg("rect.column", box, svg("title", `${range}: ${count(total, noun)}`));
  };
  if (beyond) x.ticks.at(-1)[1] += "+";
  const [middle, high] = [p50, p95].map(x.place);
  const markers = p50 === p95 ? marker(middle, "p50, p95", "end") : [marker(middle, "p50", "end"), marker(high, "p95", "start")];
  const note = `p50 ${format(p50)} · p95 ${format(p95)} · ${count(sorted.length, noun)}`;
  return { note, picture: plot(`${name}: ${note}`, x.ticks, y.ticks, bins.map(column), markers) };
}
