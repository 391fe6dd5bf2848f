// Axes and marks. Positions are percentages, so a plot fits any width while its text keeps its size.
import { h, svg } from "../ui/dom.js";

export const at = (share) => `${(share * 100).toFixed(2)}%`;

/** An axis between round numbers that takes in `least` and `most`. A `whole` axis has no tick between integers. */
export function axis(most, format, { least = 0, whole = false, steps = 4 } = {}) {
  const rough = Math.max((most - least || 1) / steps, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, whole && power < 10 ? 5 : 2.5, 5, 10].find((each) => each * power >= rough * 0.999);
  const start = Math.floor(least / step) * step;
  const total = Math.ceil((most - start || 1) / step - 1e-9);
  const ticks = Array.from({ length: total + 1 }, (_, n) => [n / total, format(start + n * step)]);
  return { end: start + total * step, ticks, place: (value) => (value - start) / (total * step) };
}

/** Ticks are pairs of a place from 0 to 1 and a text. */
export function plot(label, xTicks, yTicks, ...marks) {
  const anchor = (place) => (place > 0.95 ? "end" : place < 0.05 ? "start" : "middle");
  return h(
    "div.plot",
    svg(
      "svg",
      { role: "img", "aria-label": label },
      yTicks.map(([place, text]) => [
        svg("line.grid", { x2: "100%", y1: at(1 - place), y2: at(1 - place) }),
        svg("text", { x: -8, y: at(1 - place), dy: 4, "text-anchor": "end" }, text),
      ]),
      xTicks.map(([place, text]) => svg("text", { x: at(place), y: "100%", dy: 18, "text-anchor": anchor(place) }, text)),
      marks,
    ),
  );
}

/** A dashed upright line, named above the plot. */
export const marker = (x, text, anchor) => [
  svg("line.marker", { x1: at(x), x2: at(x), y1: -6, y2: "100%" }),
  svg("text.named", { x: at(x), y: -11, "text-anchor": anchor }, text),
];

/** Straight lines through points of `x` and `y` from 0 to 1. */
export const path = (kind, points) =>
  points.slice(1).map((to, n) => svg(`line.${kind}`, { x1: at(points[n].x), y1: at(1 - points[n].y), x2: at(to.x), y2: at(1 - to.y) }));

export const dot = (kind, { x, y }, r, title) => svg(`circle.${kind}`, { cx: at(x), cy: at(1 - y), r }, svg("title", title));
