// Keyboard shortcuts. A key works the control that claims it with `data-key`, so the mouse can do all that keys can.
import { update } from "./state.js";
import { h } from "./ui/dom.js";
import { openDialog, table } from "./ui/widgets.js";

const SHORTCUTS = [
  [["1", "…", "6"], "Go to a view"],
  [["/"], "Search the cases"],
  [["j", "↓"], "Next case"],
  [["k", "↑"], "Previous case"],
  [["]", "["], "Next or previous attempt"],
  [["c"], "Copy the command that reruns the case"],
  [["a"], "Build an assertion from the case"],
  [["Esc"], "Close the case"],
  [["?"], "Show these shortcuts"],
];
const ARROWS = { ArrowDown: "j", ArrowUp: "k" };

export function showKeys() {
  const rows = SHORTCUTS.map(([keys, action]) => [h("span.row", keys.map((key) => (key === "…" ? key : h("kbd", key)))), action]);
  openDialog("Shortcuts", h("div.keys", table(["Key", "Action"], rows)));
}

export function listenForKeys(tabs) {
  addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (target.closest("input, textarea, select")) return;
    if (event.key === "?") return showKeys();
    if (event.key === "/") update({ view: "cases" });
    const key = target.closest(".detail") ? event.key : (ARROWS[event.key] ?? event.key); // arrows scroll an open case
    const control = tabs[key - 1] ?? [...document.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === key);
    if (!control) return;
    event.preventDefault();
    if (control.matches("input")) control.focus();
    else control.click();
  });
}
