// Switches between the views. Each view remembers its filters and how far it was scrolled.
import { link, watchState } from "report/state.js";
import { fill, focus, h } from "report/ui/dom.js";

const summary = document.getElementById("summary");
const host = document.getElementById("view");
const NO_CASE = { case: null, of: null, attempt: null };

const lastStates = new Map();
const scrollPositions = new Map();

/** A tab returns to where its view was left, but for the run that is being looked at now. */
function tabAddress(view, currentView, state) {
  const last = lastStates.get(view) ?? {};
  const run = state.run ?? last.run;
  const keepsCase = view !== currentView && run === last.run;
  return link({ ...last, view: view.id, run, ...(keepsCase ? {} : NO_CASE) });
}

function drawView(view, state) {
  summary.hidden = Boolean(view.draw);
  host.hidden = !view.draw;
  if (!view.draw) return;
  const content = view.draw(state);
  if (content !== host.firstChild) fill(host, content);
}

/** A control that was drawn again keeps the keyboard's focus. */
function redraw(view, state) {
  const focusedId = document.activeElement.id;
  drawView(view, state);
  if (focusedId && document.activeElement === document.body) focus(document.getElementById(focusedId));
}

function enter(view, state, previousView) {
  if (previousView) scrollPositions.set(previousView, scrollY);
  drawView(view, state);
  scrollTo(0, scrollPositions.get(view) ?? 0);
  view.onEnter?.();
  const shown = view.draw ? host : summary;
  if (previousView && !shown.contains(document.activeElement)) focus(shown);
}

/** Shows the view that the address names from now on, and returns a tab for each view. */
export function startNavigation(views) {
  const tabs = views.map((view) => h("a", view.name));
  let currentView;
  history.scrollRestoration = "manual";

  watchState((state) => {
    const view = views.find((each) => each.id === state.view) ?? views[0];
    if (view === currentView) redraw(view, state);
    else enter(view, state, currentView);
    currentView = view;
    lastStates.set(view, state);

    for (const [index, tab] of tabs.entries()) {
      tab.href = tabAddress(views[index], view, state);
      tab.ariaCurrent = views[index] === view ? "page" : null;
    }
  });
  return tabs;
}
