// The page follows the system's theme until the reader picks the other one.
import { h } from "./ui/dom.js";

const KEY = "promptjury-theme";
const { dataset } = document.documentElement;

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // some browsers give a file no storage
  }
}

export function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const other = () => ((dataset.theme ? dataset.theme === "dark" : system.matches) ? "light" : "dark");
  const name = () => (button.textContent = other() === "dark" ? "Dark theme" : "Light theme");
  function onclick() {
    dataset.theme = other();
    withStorage((storage) => storage.setItem(KEY, dataset.theme));
    name();
  }
  const button = h("button.quiet", { onclick });
  dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? "";
  system.addEventListener("change", name);
  name();
  return button;
}
