// Horizontal bars.
import { at } from "report/charts/plot.js";
import { h, svg } from "report/ui/dom.js";
import { paged } from "report/ui/folding.js";

const BARS_SHOWN = 10;

/** One bar, whose parts each have a `status` and a `share` of the width. */
export function bar(parts) {
  let start = 0;
  const pieces = parts.map(({ status, share }) => {
    const piece = svg(`rect.${status}`, { x: at(start), width: at(share) });
    start += share;
    return piece;
  });
  return svg("svg.bar", { "aria-hidden": "true" }, pieces);
}

/** A value with its interval, on a scale from 0 to 1. */
export function intervalBar({ value, low = value, high = value }) {
  const interval = svg("rect.interval", { x: at(low), width: at(high - low) });
  const tick = svg("line.tick", { x1: at(value), x2: at(value), y1: -4, y2: 10 });
  return svg("svg.bar.ranged", { "aria-hidden": "true" }, interval, tick);
}

function barItem({ name, href, note, figure, text, parts, range }) {
  return h(
    "li",
    href ? h("a", { href }, name) : h("span", name),
    range ? intervalBar(range) : bar(parts),
    h("span.value", figure && [h("b", figure), " "], text),
    note && h("small", note),
  );
}

/** Named bars. Under `key`, the list remembers how many of them were asked for. */
export function barList(key, bars) {
  return paged(key, bars, BARS_SHOWN, (some) => h("ul.bars", some.map(barItem)));
}
