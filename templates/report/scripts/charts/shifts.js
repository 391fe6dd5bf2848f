// A change with its 95% interval, drawn around a line at zero.
import { at } from "report/charts/plot.js";
import { h, svg } from "report/ui/dom.js";

const LEAST_REACH = 5; // points

/** A function that draws one of these shifts, all on one scale. */
export function shiftPlotter(shifts) {
  const sizes = shifts.filter(Boolean).flatMap(({ low, high }) => [Math.abs(low), Math.abs(high)]);
  const reach = 1.08 * sizes.reduce((most, size) => Math.max(most, size), LEAST_REACH);
  const x = (points) => at(0.5 + points / (2 * reach));

  return ({ points, low, high, tone }) =>
    svg(
      `svg.shift.${tone}`,
      { "aria-hidden": "true" },
      svg("line.zero", { x1: "50%", x2: "50%", y2: "100%" }),
      svg("line.range", { x1: x(low), x2: x(high), y1: "50%", y2: "50%" }),
      svg("circle", { cx: x(points), cy: "50%", r: 4.5 }),
    );
}

export function shiftText({ text, interval, tone }) {
  return [h(`b.toned.${tone}`, text), " ", h("small", interval)];
}
