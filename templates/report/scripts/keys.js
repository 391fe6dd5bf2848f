// Keyboard shortcuts. A key works the control that claims it with `data-key`, so a mouse can do all that keys can.
import { goTo } from "report/state.js";
import { h } from "report/ui/dom.js";
import { table } from "report/ui/tables.js";
import { openDialog } from "report/ui/widgets.js";

const SHORTCUTS = [
  { keys: ["1", "2", "3"], action: "Go to the first, second or third view, and so on" },
  { keys: ["/"], action: "Search the cases" },
  { keys: ["j", "↓"], action: "Next case" },
  { keys: ["k", "↑"], action: "Previous case" },
  { keys: ["]", "["], action: "Next or previous attempt" },
  { keys: ["g", "b"], action: "Mark the output as good or bad" },
  { keys: ["c"], action: "Copy the command that runs the case again" },
  { keys: ["a"], action: "Build an assertion from the case" },
  { keys: ["Esc"], action: "Close the case" },
  { keys: ["?"], action: "Show these shortcuts" },
];
const ARROWS = { ArrowDown: "j", ArrowUp: "k" };
const TEXT_FIELDS = 'textarea, input:not([type="checkbox"])';

export function showShortcuts() {
  const columns = [
    {
      heading: "Key",
      cell: ({ keys }) =>
        h(
          "span.row",
          keys.map((key) => h("kbd", key)),
        ),
    },
    { heading: "Action", cell: ({ action }) => action },
  ];
  openDialog("Shortcuts", h("div.keys", table(columns, SHORTCUTS)));
}

function isShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  return !document.querySelector("dialog[open]") && !event.target.closest(TEXT_FIELDS);
}

function keyOf(event) {
  // The arrows keep their own meaning in a menu, and they scroll an open case.
  if (event.target.closest("select, .detail")) return event.key;
  return ARROWS[event.key] ?? event.key;
}

function controlFor(key) {
  const controls = [...document.querySelectorAll("#view:not([hidden]) [data-key]")];
  return controls.find((control) => control.dataset.key === key);
}

export function listenForKeys(tabs) {
  const casesTab = tabs.find((tab) => tab.textContent === "Cases");

  addEventListener("keydown", (event) => {
    if (!isShortcut(event)) return;
    const key = keyOf(event);
    const tab = /^[1-9]$/.test(key) && tabs[Number(key) - 1];
    if (key === "?") {
      showShortcuts();
    } else if (tab) {
      goTo(tab.hash);
    } else if (key === "/" && casesTab) {
      if (!casesTab.ariaCurrent) goTo(casesTab.hash);
      controlFor("/").focus();
    } else if (controlFor(key)) {
      controlFor(key).click();
    } else {
      return;
    }
    event.preventDefault();
  });
}
