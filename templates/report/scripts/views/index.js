// The views that a report has something to show in. A view's `draw` turns the state into an element.
import { CasesView } from "report/cases/view.js";
import { drawCalibration } from "report/views/calibration.js";
import { drawChanges } from "report/views/changes.js";
import { drawCharts } from "report/views/charts.js";
import { drawExport } from "report/views/export.js";
import { drawHistory } from "report/views/history.js";
import { drawStandings } from "report/views/standings.js";

export function availableViews(report) {
  const { runs, standings } = report;
  const view = (id, name, draw) => ({ id, name, draw: (state) => draw(report, state) });
  const hasRuns = runs.length > 0;
  const views = [
    { name: "Summary" }, // It is in the page already, so that it can be read without scripts.
    hasRuns && new CasesView(report),
    runs.some((run) => run.changes) && view("changes", "Changes", drawChanges),
    runs.some((run) => run.calibration) && view("calibration", "Calibration", drawCalibration),
    hasRuns && view("charts", "Charts", drawCharts),
    standings.length > 0 && view("models", standings[0].title, drawStandings),
    hasRuns && view("history", "History", drawHistory),
    view("export", "Export", drawExport),
  ];
  return views.filter(Boolean);
}
