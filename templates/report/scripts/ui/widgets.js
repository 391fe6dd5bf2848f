// Small parts that every view uses.
import { fill, h } from "./dom.js";
import { count, words } from "./format.js";

export const badge = (status) => h(`span.badge.${status}`, words(status));
export const plainBadge = (status) => h(`span.badge.plain.${status}`, words(status));
export const mark = (status) => h(`span.mark.${status}`, { role: "img", "aria-label": status, title: status });
export const fold = (title, ...content) => h("details.fold", h("summary", title), content);
export const dotted = (...parts) => parts.flat().filter(Boolean).flatMap((part, at) => (at ? [" · ", part] : part));

export const card = (title, note, ...content) =>
  h("section.card.panel", h("h2", title, " ", note && h("small", note)), content);

/** A toggle. With a `status` it has that status's shape. */
export const chip = ({ id, status, pressed, onclick }, ...label) =>
  h(`button.chip.${status ?? "bare"}`, { id, "aria-pressed": String(pressed), onclick }, label);

/** `options` are pairs of a value and its text. */
export const select = (label, options, value, choose) =>
  h(
    "select",
    { id: label.replaceAll(" ", "-"), "aria-label": label, onchange: (event) => choose(event.target.value) },
    options.map(([each, text]) => h("option", { value: each, selected: String(each) === String(value ?? "") }, text)),
  );

export const table = (headings, rows) =>
  h(
    "table",
    h("thead", h("tr", headings.map((heading) => h("th", heading)))),
    h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", cell))))),
  );

/** For what may be wider than a phone. */
export const scroller = (label, content) => h("div.scroller", { tabindex: 0, role: "group", "aria-label": label }, content);

/** `draw` of the first `step` items, and a button for more. */
export function paged(items, step, draw) {
  const host = h("div.stack");
  const show = (shown) => {
    const more = h("button.quiet", { onclick: () => show(shown + step * 4) }, `Show more of ${count(items.length, "row")}`);
    return fill(host, draw(items.slice(0, shown)), items.length > shown && h("div", more));
  };
  return show(step);
}

export function copyButton(label, text, attributes = {}) {
  async function onclick() {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser refused to copy";
    }
    setTimeout(() => (button.textContent = label), 1500);
  }
  const button = h("button", { onclick, "aria-live": "polite", ...attributes }, label);
  return button;
}

export function openDialog(title, content) {
  const close = h("button.quiet", { onclick: () => dialog.close() }, "Close");
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("div.row", h("h2", title), close), content);
  document.body.append(dialog);
  dialog.showModal();
}
