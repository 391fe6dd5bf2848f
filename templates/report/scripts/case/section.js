// The frame of each part of a case.
import { h } from "report/ui/dom.js";

export function section(title, tools, ...content) {
  return h("section.stack", h("div.row", h("h3", title), tools), content);
}
