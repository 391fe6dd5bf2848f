// Named horizontal bars.
import { h, svg } from "../ui/dom.js";
import { paged } from "../ui/widgets.js";
import { at } from "./plot.js";

/** `parts` are pairs of a status and its share of the width. */
export function bar(parts) {
  let end = 0;
  const piece = ([status, share]) => svg(`rect.${status}`, { x: at((end += share) - share), width: at(share) });
  return svg("svg.bar", { "aria-hidden": "true" }, parts.map(piece));
}

export function barRows(items) {
  const row = ({ name, href, note, value, parts }) =>
    h("li", href ? h("a", { href }, name) : h("span", name), bar(parts), h("span.value", value), note && h("small", note));
  return paged(items, 10, (some) => h("ul.bars", some.map(row)));
}
