// Triage: the filtered list beside the open case.
import { caseDetail } from "../case/detail.js";
import { update } from "../state.js";
import { fill, h } from "../ui/dom.js";
import { count, number } from "../ui/format.js";
import { select } from "../ui/widgets.js";
import { causes } from "./causes.js";
import { ORDERS, hasChange, hasStatus, isFilter, narrow } from "./filter.js";
import { caseList } from "./list.js";
import { choices, toolbar } from "./toolbar.js";

/** Remembers the result for the last key. */
function memo() {
  let last;
  return (key, make) => (last?.key === JSON.stringify(key) ? last : (last = { key: JSON.stringify(key), value: make() })).value;
}

export function casesView(report) {
  const { runs } = report;
  const [scoped, filtered, opened] = [memo(), memo(), memo()];
  let [state, shown, selected] = [{}, [], null];

  const open = (row, step) => update({ case: row.id, of: runs.length > 1 && !runs[state.run] ? row.run.index : null, attempt: null }, { step });
  const move = (by) => {
    const next = shown[shown.indexOf(selected) + by];
    if (next) open(next, !selected);
  };
  const list = caseList((row) => open(row, true));
  const search = h("input", {
    type: "search",
    "aria-label": "Search",
    "data-key": "/",
    placeholder: 'Search: word  "a phrase"  -not  /regex/',
    oninput: () => update({ q: search.value }, { step: false }),
    onkeydown: (event) => ["Enter", "ArrowDown"].includes(event.key) && list.element.focus(),
  });
  const [scope, controls, total] = [h("div.menus"), h("div.stack"), h("span", { role: "status" })];
  const clear = h("button.quiet", { onclick: () => update(Object.fromEntries(Object.keys(state).filter(isFilter).map((key) => [key, null]))) }, "Clear filters");
  const [previous, next] = [["Previous", "k", -1], ["Next", "j", 1]].map(([name, key, by]) =>
    h("button.quiet", { id: `${name}-case`, "data-key": key, onclick: () => move(by) }, name),
  );
  const close = h("button.quiet", { "data-key": "Escape", onclick: () => update({ case: null, of: null, attempt: null }) }, "← All cases");
  const [place, content] = [h("small"), h("div")];
  const detail = h("section.detail", { "aria-label": "Case", tabindex: 0 }, h("div.row.pager", close, place, previous, next), content);
  const filters = h("div.stack.filters", scope, search, controls);
  const element = h("div.triage", h("h1.unseen", "Cases"), h("div.master", filters, h("div.row.total", total, clear), list.element), detail);

  const severalSuites = runs.some((run) => run.suite !== runs[0].suite);
  const origin = ({ run }) => (runs[state.run] ? "" : [run.siblings.length > 1 && run.model, severalSuites && run.suite].filter(Boolean).join(" · "));

  function filter() {
    const { rows, offered } = scoped([state.run, state.sort], () => {
      const [, order] = ORDERS[Object.hasOwn(ORDERS, state.sort) ? state.sort : ""];
      const rows = (runs[state.run] ?? report).rows.toSorted(order);
      return { rows, offered: choices(rows) };
    });
    const pool = narrow(rows, state);
    const matching = pool.filter((row) => hasStatus(row, state.status) && hasChange(row, state.change));
    const options = [["", `All ${count(runs.length, "run")}`], ...runs.map((run) => [run.index, run.title])];
    fill(scope, runs.length > 1 && select("Run", options, state.run, (run) => update({ run, case: null, of: null })));
    fill(controls, toolbar(offered, pool, state));
    if (search.value !== (state.q ?? "")) search.value = state.q ?? "";
    clear.hidden = !Object.keys(state).some(isFilter);
    total.textContent = !matching.length ? "No case matches" : `${clear.hidden ? "" : `${number(matching.length)} of `}${count(rows.length, "case")}`;
    return matching;
  }

  function showDetail() {
    const at = shown.indexOf(selected);
    element.classList.toggle("open", "case" in state);
    place.textContent = at < 0 ? "" : `${number(at + 1)} of ${number(shown.length)}`;
    [previous.disabled, next.disabled] = [at < 1, at === shown.length - 1];
    close.disabled = !("case" in state);
    if (!("case" in state)) return fill(content, causes(shown, state));
    const article = opened([selected?.run.index, state.case, state.attempt], () =>
      selected ? caseDetail(report, selected, state.attempt) : h("p.empty", `This report has no case “${state.case}”.`),
    );
    if (article === content.firstChild) return;
    fill(content, article);
    if (!("attempt" in state)) detail.scrollTop = 0;
  }

  return (current) => {
    state = current;
    shown = filtered([state.run, state.sort, Object.entries(state).filter(([key]) => isFilter(key))], filter);
    const holder = runs[state.of ?? state.run] ?? runs.find((run) => run.byId.has(state.case));
    selected = holder?.byId.get(state.case);
    showDetail();
    list.show(shown, selected, origin);
    return element;
  };
}
