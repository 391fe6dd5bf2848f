// The other formats, as their own renderers wrote them. A large report points to the files beside the page.
import { update } from "report/state.js";
import { h } from "report/ui/dom.js";
import { fileSize } from "report/ui/format.js";
import { parseJson } from "report/ui/json.js";
import { chip, copyButton, download } from "report/ui/widgets.js";
import { frame } from "report/views/frame.js";

const PREVIEW_LENGTH = 100_000;

function preview(format, text) {
  if (!text) return h("p.empty", "This format has nothing to say about this report.");
  const readable = format.name === "json" ? JSON.stringify(parseJson(text), null, 2) : text;
  return [
    h("pre.code.preview", { tabindex: 0 }, readable.slice(0, PREVIEW_LENGTH)),
    readable.length > PREVIEW_LENGTH && h("small", "The preview ends here. The download is whole."),
  ];
}

function embedded(format, text) {
  const heading = h(
    "div.row",
    h("h2", format.file, " ", h("small", fileSize(new Blob([text]).size))),
    copyButton("Copy", () => text),
    h("button.primary", { onclick: () => download(format.file, text) }, "Download"),
  );
  return [heading, preview(format, text)];
}

function linkToFile({ file }) {
  const link = h("a", { href: file }, file);
  return h(
    "p.empty",
    "This report is too large to hold a second copy of itself. Open ",
    link,
    ", which is beside this page.",
  );
}

export function drawExport({ formats, exports }, state) {
  const chosen = formats.find(({ name }) => name === state.format) ?? formats[0];
  const tabs = formats.map(({ name, title }) => {
    const onclick = () => update({ format: name });
    return chip({ id: `format-${name}`, pressed: name === chosen.name, onclick }, title);
  });
  const content = exports ? embedded(chosen, exports[chosen.name]) : linkToFile(chosen);
  return frame("Export", null, h("div.row", tabs), h("section.card.panel", content));
}
