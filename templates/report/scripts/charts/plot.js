// Axes and marks. Positions are percentages, so that a plot fits any width while its text keeps its size.
import { h, svg } from "report/ui/dom.js";
import { number } from "report/ui/format.js";

const ROUND_STEPS = [1, 2, 2.5, 5, 10];

/** The labels of an axis's ticks, which are round numbers, for each unit. */
const TICK_LABELS = {
  percent: (value) => `${Math.round(value * 1000) / 10}%`,
  score: (value) => String(value),
  count: (value) => number(value),
  usd: (value) => `$${value.toLocaleString("en-US", { maximumSignificantDigits: 4 })}`,
  ms: (value) => (value >= 1000 ? `${value / 1000} s` : `${value} ms`),
};

/** A share of the plot's width or height, as an SVG length. */
export function at(share) {
  return `${(share * 100).toFixed(2)}%`;
}

function roundStep(roughStep, unit) {
  const power = 10 ** Math.floor(Math.log10(roughStep));
  const steps = ROUND_STEPS.map((step) => step * power).filter((step) => step >= roughStep * 0.999);
  return unit === "count" ? (steps.find(Number.isInteger) ?? 1) : steps[0];
}

/** An axis between round numbers that takes in `least` and `most`. `place` turns a value into a share of it. */
export function axis({ least = 0, most, unit, steps = 4 }) {
  const step = roundStep((most - least || 1) / steps, unit);
  const start = Math.floor(least / step) * step;
  const stepCount = Math.max(Math.ceil((most - start) / step - 1e-9), 1);
  const ticks = [];
  for (let index = 0; index <= stepCount; index++) {
    const value = Number((start + index * step).toPrecision(12));
    ticks.push({ place: index / stepCount, label: TICK_LABELS[unit](value) });
  }
  return { ticks, place: (value) => (value - start) / (stepCount * step) };
}

function anchorAt(place) {
  if (place < 0.05) return "start";
  return place > 0.95 ? "end" : "middle";
}

function horizontalTick({ place, label }) {
  return svg("text", { x: at(place), y: "100%", dy: 18, "text-anchor": anchorAt(place) }, label);
}

function verticalTick({ place, label }) {
  const y = at(1 - place);
  return [
    svg("line.grid", { x2: "100%", y1: y, y2: y }),
    svg("text", { x: -8, y, dy: 4, "text-anchor": "end" }, label),
  ];
}

export function plot({ label, xTicks, yTicks }, ...marks) {
  const picture = svg(
    "svg",
    { role: "img", "aria-label": label },
    yTicks.map(verticalTick),
    xTicks.map(horizontalTick),
    marks,
  );
  return h("div.plot", picture);
}

/** A dashed upright line, with its name above the plot. */
export function marker(x, name, anchor) {
  return [
    svg("line.marker", { x1: at(x), x2: at(x), y1: -6, y2: "100%" }),
    name && svg("text.named", { x: at(x), y: -11, "text-anchor": anchor }, name),
  ];
}

/** Straight lines through points whose `x` and `y` go from 0 to 1. */
export function polyline(classes, points) {
  return points.slice(1).map((to, index) => {
    const from = points[index];
    return svg(`line.${classes}`, { x1: at(from.x), y1: at(1 - from.y), x2: at(to.x), y2: at(1 - to.y) });
  });
}

export function dot(classes, { x, y }, radius, title) {
  return svg(`circle.${classes}`, { cx: at(x), cy: at(1 - y), r: radius }, svg("title", title));
}
