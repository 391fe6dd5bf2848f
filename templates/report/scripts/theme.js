// The page follows the system's theme until the reader picks the other one.
import { load, save } from "report/saved.js";
import { h } from "report/ui/dom.js";

const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  return root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches;
}

export function themeButton() {
  const button = h("button.quiet", { onclick: switchTheme });

  function showLabel() {
    button.textContent = isDark() ? "Light theme" : "Dark theme";
  }

  function switchTheme() {
    root.dataset.theme = isDark() ? "light" : "dark";
    save("theme", root.dataset.theme);
    showLabel();
  }

  root.dataset.theme = load("theme") ?? "";
  systemIsDark.addEventListener("change", showLabel);
  showLabel();
  return button;
}
