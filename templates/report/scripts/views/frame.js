// The frame of a view that shows one run or suite at a time.
import { update } from "report/state.js";
import { h } from "report/ui/dom.js";
import { menu } from "report/ui/widgets.js";

export function frame(title, scope, ...content) {
  return h("div.page", h("div.row", h("h1", title), scope), content);
}

/** A menu of `options`, which are pairs of a run's index and a name. A lone option is shown as text. */
export function scopeMenu(options, chosenIndex) {
  if (options.length === 1) return h("span.muted", options[0][1]);
  return menu("Showing", options, chosenIndex, (run) => update({ run, model: null }));
}

/** The run that the state names, or else the worst of these runs, with a menu of them all. */
export function chooseRun(runs, state) {
  const worstFirst = runs.toSorted((a, b) => a.place - b.place);
  const run = runs.find(({ index }) => String(index) === state.run) ?? worstFirst[0];
  const options = worstFirst.map(({ index, title }) => [index, title]);
  return { run, scope: scopeMenu(options, run.index) };
}

export function notices(texts) {
  return texts.map((text) => h("p.notice", text));
}
