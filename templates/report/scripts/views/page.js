// The frame of a view that shows one run or suite at a time.
import { update } from "../state.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/widgets.js";

/** `options` are pairs of a run's index and a name, and `chosen` is one of those indexes. */
export function page(title, options, chosen, ...content) {
  const scope = options.length > 1 ? select("Showing", options, chosen, (run) => update({ run })) : h("span.muted", options[0]?.[1]);
  return h("div.page", h("div.row", h("h1", title), scope), content);
}
