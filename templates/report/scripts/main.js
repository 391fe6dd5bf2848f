// The page's entry: load the report, add the navigation, and show the view that the URL names.
import { casesView } from "./cases/view.js";
import { loadReport } from "./data.js";
import { listenForKeys, showKeys } from "./keys.js";
import { link, watch } from "./state.js";
import { themeButton } from "./theme.js";
import { fill, h } from "./ui/dom.js";
import { chartsView } from "./views/charts.js";
import { exportView } from "./views/export.js";
import { historyView } from "./views/history.js";
import { modelsView } from "./views/models.js";

const [top, summary, host] = ["top", "summary", "view"].map((id) => document.getElementById(id));

function start(report, tools) {
  const hasRuns = report.runs.length > 0;
  const views = [
    { name: "Summary" },
    hasRuns && { name: "Cases", id: "cases", draw: casesView(report) },
    hasRuns && { name: "Charts", id: "charts", draw: chartsView(report) },
    report.runs.some((run) => run.siblings.length > 1) && { name: "Models", id: "models", draw: modelsView(report) },
    hasRuns && { name: "History", id: "history", draw: historyView(report) },
    { name: "Export", id: "export", draw: exportView(report) },
  ].filter(Boolean);
  const tabs = views.map(({ name }) => h("a", name));
  tools.before(h("nav", { "aria-label": "Views" }, tabs));
  listenForKeys(tabs);

  let shown;
  watch((state) => {
    const view = views.find(({ id }) => id === state.view) ?? views[0];
    tabs.forEach((tab, at) => {
      tab.href = link({ view: views[at].id, run: state.run });
      tab.ariaCurrent = views[at] === view ? "page" : null;
    });
    summary.hidden = Boolean(view.draw);
    host.hidden = !view.draw;
    const focused = document.activeElement.id;
    const content = view.draw?.(state);
    if (content !== host.firstChild) fill(host, content);
    if (view !== shown) scrollTo(0, 0);
    // Controls are drawn anew, and a keyboard should stay where it was.
    else if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    shown = view;
  });
}

const tools = h("div.row", h("button.quiet.wide-only", { onclick: showKeys }, "Shortcuts"), themeButton());
top.append(tools);
loadReport()
  .then((report) => start(report, tools))
  .catch((error) => {
    summary.prepend(h("p.notice", { role: "alert" }, `Only the summary can be shown: ${error.message}. results.json has the rest.`));
    throw error;
  });
