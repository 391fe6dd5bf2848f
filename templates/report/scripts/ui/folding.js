// Ways to keep long content out of the way until the reader asks for it.
import { fill, focus, h } from "report/ui/dom.js";
import { count, number } from "report/ui/format.js";

const CONTEXT = 80; // characters that stay in view beside what matters
const SHORTEST_GAP = 120;
const CLAMPED_LINES = 16; // a little more than `.clamped` shows
const LINE_WIDTH = 70;
const ROWS_ADDED = 4; // times the first page

const rowsShown = new Map();

export function fold(title, ...content) {
  return h("details.fold", h("summary", title), content);
}

/** A stretch of text that a button stands for, until it is pressed. */
export function gap(text, description = "") {
  const label = `${count(text.length, "character")} ${description}`.trim();
  const hidden = h("span", { hidden: true, tabindex: -1 }, text);
  const button = h("button.gap", { "data-label": label, "aria-label": `Show ${label}`, onclick: unfold });

  function unfold() {
    hidden.hidden = false;
    focus(hidden);
    button.remove();
  }

  return [button, hidden];
}

/** A text that matters less than its neighbours. If it is long, only the ends that touch them stay in view. */
export function background(text, { followsContent, precedesContent }) {
  let start = followsContent ? CONTEXT : 0;
  let end = precedesContent ? text.length - CONTEXT : text.length;
  if (end - start < SHORTEST_GAP) return text;

  // Cut between words where there is a space nearby.
  if (followsContent) start = text.lastIndexOf(" ", start) + 1 || start;
  if (precedesContent) end += Math.max(text.slice(end).search(/\s/), 0);
  return [text.slice(0, start), gap(text.slice(start, end)), text.slice(end)];
}

/** About how many lines of an element's text are in view. */
function estimateLines(element) {
  const copy = element.cloneNode(true);
  for (const hidden of copy.querySelectorAll("[hidden]")) hidden.remove();
  const lines = copy.textContent.split("\n");
  return lines.reduce((total, line) => total + Math.max(Math.ceil(line.length / LINE_WIDTH), 1), 0);
}

/** Shows only the first lines of a long element, with a button for the rest. */
export function clamped(element) {
  if (estimateLines(element) <= CLAMPED_LINES) return element;
  const showAll = `Show all ${count(element.textContent.length, "character")}`;
  const frame = h("div.clamped", element);
  const button = h("button.link", { onclick: toggle }, showAll);

  function toggle() {
    const isClamped = frame.classList.toggle("clamped");
    button.textContent = isClamped ? showAll : "Show less";
    if (isClamped) button.scrollIntoView({ block: "nearest" });
  }

  return h("div", frame, button);
}

/** Draws the first `pageSize` items, with a button for more. Under `key` it remembers how many were asked for. */
export function paged(key, items, pageSize, draw) {
  const host = h("div.stack", { tabindex: -1 });

  function show() {
    const shown = rowsShown.get(key) ?? pageSize;
    const hidden = items.length - shown;
    const button = h("button.link", { onclick: () => showMore(shown) }, `Show more (${number(hidden)} left)`);
    fill(host, draw(items.slice(0, shown)), hidden > 0 && h("div", button));
  }

  function showMore(shown) {
    rowsShown.set(key, shown + pageSize * ROWS_ADDED);
    show();
    focus(host.querySelector(":scope > div > button.link") ?? host);
  }

  show();
  return host;
}
