// Small parts that every view uses.
import { h } from "report/ui/dom.js";
import { words } from "report/ui/format.js";

const COPIED_MS = 1500;

export function badge(status, text = words(status)) {
  return h(`span.badge.${status}`, text);
}

export function plainBadge(status, text = words(status)) {
  return h(`span.badge.plain.${status}`, text);
}

export function statusIcon(status) {
  return h(`span.icon.${status}`, { role: "img", "aria-label": words(status), title: words(status) });
}

/** A text with its `quoted` parts set as code. */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 === 1 ? h("code", part) : part));
}

export function card(title, note, ...content) {
  return h("section.card.panel", h("h2", title, " ", note && h("small", note)), content);
}

/** Large figures in a row. Each has a `name`, a `value` and a `note`. */
export function tiles(figures) {
  const tile = ({ name, value, note }) => h("div", h("dt", name), h("dd.value", value), h("dd", note));
  return h("dl.tiles", figures.map(tile));
}

/** A button that is on or off. With a `status`, it shows that status's icon. */
export function chip({ id, status = "bare", pressed, key, onclick }, ...label) {
  return h(`button.chip.${status}`, { id, "aria-pressed": String(pressed), "data-key": key, onclick }, label);
}

/** `options` are pairs of a value and its text. */
export function menu(label, options, current, choose) {
  const id = `menu-${label.replaceAll(" ", "-")}`;
  const option = ([value, text]) => h("option", { value, selected: String(value) === String(current ?? "") }, text);
  return h("select", { id, "aria-label": label, onchange: (event) => choose(event.target.value) }, options.map(option));
}

export function copyButton(label, getText, attributes = {}) {
  const button = h("button", { onclick: copy, "aria-live": "polite", ...attributes }, label);

  async function copy() {
    try {
      await navigator.clipboard.writeText(getText());
      button.textContent = "Copied";
    } catch {
      button.textContent = "The browser refused to copy";
    }
    setTimeout(() => button.replaceChildren(label), COPIED_MS);
  }

  return button;
}

export function download(file, text) {
  const href = URL.createObjectURL(new Blob([text]));
  h("a", { href, download: file }).click();
}

export function openDialog(title, content) {
  const close = h("button.quiet", { onclick: () => dialog.close() }, "Close");
  const heading = h("div.row", h("h2", title), close);
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, heading, content);
  document.body.append(dialog);
  dialog.showModal();
}
