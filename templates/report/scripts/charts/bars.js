// Named horizontal bars.
import { h, svg } from "../ui/dom.js";
import { paged } from "../ui/widgets.js";
import { at } from "./plot.js";

/** Each of `parts` is a status, its share of the width and perhaps a label, which is cut off where it does not fit. */
export function bar(parts) {
  let end = 0;
  function piece([status, share, label]) {
    const place = { x: at(end), width: at(share) };
    end += share;
    return [svg(`rect.${status}`, place), label && svg("svg", place, svg("text.named", { x: 7, y: "50%", dy: 4 }, label))];
  }
  return svg("svg.bar", { "aria-hidden": "true" }, parts.map(piece));
}

export function barRows(items) {
  const row = ({ name, href, note, value, parts }) =>
    h("li", href ? h("a", { href }, name) : h("span", name), bar(parts), h("span.value", value), note && h("small", note));
  return paged(items, 10, (some) => h("ul.bars", some.map(row)));
}
