// One suite's models side by side, and a grid of each case under each model.
import { groups } from "../cases/filter.js";
import { bar } from "../charts/bars.js";
import { caseLink, casesLink, update } from "../state.js";
import { h } from "../ui/dom.js";
import { clip, duration, money, number, percent } from "../ui/format.js";
import { badge, card, chip, paged, plainBadge, scroller, table } from "../ui/widgets.js";
import { page } from "./page.js";

const SIGNS = { passed: "✓", failed: "✕", errored: "!", absent: "–" };

function totals(runs) {
  const row = (run) => {
    const { pass_rate, pass_rate_interval, avg_score, total_cost_usd, avg_latency_ms } = run.summary;
    return [
      h("a", { href: casesLink(run) }, run.model),
      badge(run.status),
      [h("b", percent(pass_rate)), " ", h("small", pass_rate_interval.map(percent).join("–"))],
      avg_score == null ? "–" : number(avg_score),
      money(total_cost_usd),
      avg_latency_ms == null ? "–" : duration(avg_latency_ms),
    ];
  };
  return scroller("Models", table(["Model", "Verdict", "Pass rate, 95% CI", "Mean score", "Cost", "Mean latency"], runs.map(row)));
}

/** All the cases at once: a strip for each model, in which a column is the same case. */
function strips(runs, patterns, total) {
  const strip = (run, at) => {
    const parts = patterns.map(([, alike]) => {
      const status = alike[0].cells[at]?.status ?? "absent";
      return [status, alike.length / total, `${SIGNS[status]} ${number(alike.length)}`];
    });
    return h("li", h("span", run.model), bar(parts));
  };
  return [h("ul.strips", runs.map(strip)), h("div.row.legend", ["passed", "failed", "errored"].map(plainBadge))];
}

function grid(runs, cases) {
  const cell = (row) =>
    row ? h(`a.cell.${row.status}`, { href: caseLink(row) }, plainBadge(row.status), h("span", clip(row.output || (row.reasons[0] ?? ""), 140))) : "–";
  const draw = (some) => table(["Case", ...runs.map((run) => run.model)], some.map(({ id, cells }) => [h("b", id), ...cells.map(cell)]));
  return h("div.grid", paged(cases, 50, (some) => scroller("Cases by model", draw(some))));
}

export const modelsView = (report) => (state) => {
  const suites = report.runs.filter((run) => run.siblings.length > 1 && run.siblings[0] === run);
  const first = suites.find((run) => run.suite === report.runs[state.run]?.suite) ?? suites[0];
  const runs = first.siblings;
  const cases = [...new Set(runs.flatMap((run) => [...run.byId.keys()]))].map((id) => {
    const cells = runs.map((run) => run.byId.get(id));
    return { id, cells, differs: new Set(cells.map((row) => row?.status)).size > 1 };
  });
  const patterns = groups(cases, ({ cells }) => [cells.map((row) => row?.status).join()]).sort(([a], [b]) => b.localeCompare(a));
  const differing = cases.filter(({ differs }) => differs);
  const pressed = "differ" in state;
  const only = chip({ id: "differ", pressed, onclick: () => update({ differ: pressed ? null : 1 }) }, "Only where models differ ", h("span", number(differing.length)));
  const shown = pressed ? differing : [...differing, ...cases.filter(({ differs }) => !differs)];
  return page(
    "Models",
    suites.map(({ index, suite }) => [index, suite]),
    first.index,
    card("Totals", "", totals(runs)),
    card("Where they agree", "a column is a set of cases", strips(runs, patterns, cases.length)),
    card("Case by model", "differences first", h("div", only), grid(runs, shown)),
  );
};
