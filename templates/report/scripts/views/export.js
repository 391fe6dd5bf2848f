// The other formats, as their own renderers wrote them. A large report points to the files beside the page.
import { update } from "../state.js";
import { h } from "../ui/dom.js";
import { size } from "../ui/format.js";
import { parse } from "../ui/json.js";
import { chip, copyButton } from "../ui/widgets.js";
import { page } from "./page.js";

const PREVIEW = 100_000;
const NAMES = { console: "Console text", json: "JSON", junit: "JUnit XML", github: "GitHub annotations", markdown: "Markdown" };

const download = (file, text) => h("a", { href: URL.createObjectURL(new Blob([text])), download: file }).click();

function embedded(file, text, format) {
  const shown = format === "json" ? JSON.stringify(parse(text), null, 2) : text;
  return [
    h(
      "div.row",
      h("h2", file, " ", h("small", size(new Blob([text]).size))),
      copyButton("Copy", () => text),
      h("button.primary", { onclick: () => download(file, text) }, "Download"),
    ),
    text ? h("pre.code.preview", { tabindex: 0 }, shown.slice(0, PREVIEW)) : h("p.empty", "This format has nothing to say about this report."),
    shown.length > PREVIEW && h("small", "The preview ends here. The download is whole."),
  ];
}

const beside = (file) =>
  h("p.empty", "This report is too large to hold a second copy of itself. Open ", h("a", { href: file }, file), ", which is written beside this page.");

export const exportView = ({ files, exports }) => (state) => {
  const format = Object.hasOwn(files, state.format) ? state.format : "console";
  const tab = (name) => chip({ id: `format-${name}`, pressed: name === format, onclick: () => update({ format: name }) }, NAMES[name]);
  const content = exports ? embedded(files[format], exports[format], format) : beside(files[format]);
  return page("Export", [], null, h("div.row", Object.keys(files).map(tab)), h("section.card.panel", content));
};
