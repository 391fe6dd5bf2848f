// The left side of the Cases view: the search box, the filters and the list.
import { ORDERS, filtersOf, hasChange, hasStatus, narrow } from "report/cases/filter.js";
import { CaseList } from "report/cases/list.js";
import { isInSharedText } from "report/cases/search.js";
import { filterChoices, toolbar } from "report/cases/toolbar.js";
import { markedOutputs, showMarks, watchMarks } from "report/marks.js";
import { currentState, update } from "report/state.js";
import { fill, focus, h } from "report/ui/dom.js";
import { count, number } from "report/ui/format.js";
import { menu } from "report/ui/widgets.js";

const SHARED_TEXT_NOTE = "The text that the prompt gives to every case also matches. It is not searched.";

function clearFilters() {
  const cleared = filtersOf(currentState()).map(([key]) => [key, null]);
  update(Object.fromEntries(cleared));
}

export class Master {
  /** The cases that pass the filters, in order. */
  listed = [];

  #report;
  #scope = { key: null };
  #filterKey = null;
  #scrollPositions = new Map();

  #runMenu = h("div.menus");
  #controls = h("div.stack");
  #total = h("span", { role: "status" });
  #sharedNote = h("small", { hidden: true }, SHARED_TEXT_NOTE);
  #clear = h("button.link", { onclick: clearFilters }, "Clear filters");
  #marks = h("button.link", { onclick: () => showMarks(this.#report.runs) });
  #search = h("input", {
    type: "search",
    "aria-label": "Search",
    "data-key": "/",
    placeholder: 'Search: word  "a phrase"  -not  /regex/',
    oninput: () => update({ q: this.#search.value }, { replace: true }),
    onkeydown: (event) => this.#leaveSearch(event),
  });

  constructor(report, onChoose) {
    this.#report = report;
    this.list = new CaseList(onChoose);
    this.element = h(
      "div.master",
      h("div.stack.filters", this.#runMenu, this.#search, this.#sharedNote, this.#controls),
      h("div.row.total", this.#total, this.#marks, this.#clear),
      this.list.element,
    );
    this.#showMarkCount();
    watchMarks(() => {
      this.#showMarkCount();
      this.list.draw();
    });
  }

  show(state, selected) {
    this.#scrollPositions.set(this.#filterKey, this.list.scrollTop);
    const filterKey = JSON.stringify([state.run, state.sort, filtersOf(state)]);
    if (filterKey !== this.#filterKey) this.#filter(state);
    this.#filterKey = filterKey;

    const showsOrigin = this.#scope.runs.length > 1;
    this.list.show({
      cases: this.listed,
      selected,
      originOf: (result) => (showsOrigin ? result.run.short_title : ""),
      scrollTop: this.#scrollPositions.get(filterKey) ?? 0,
    });
  }

  /** Sorts the cases of the chosen runs, unless that has been done. */
  #setScope(state) {
    const key = JSON.stringify([state.run, state.sort]);
    if (key === this.#scope.key) return;
    const chosen = this.#report.runs[state.run];
    const runs = chosen ? [chosen] : this.#report.runs;
    const order = ORDERS.get(state.sort) ?? ORDERS.get("");
    const cases = runs.flatMap((run) => run.cases).sort(order.compare);
    this.#scope = { key, runs, cases, choices: filterChoices(runs, cases) };
  }

  #filter(state) {
    this.#setScope(state);
    const { runs, cases, choices } = this.#scope;
    const narrowed = narrow(cases, state);
    this.listed = narrowed.filter((result) => hasStatus(result, state.status) && hasChange(result, state.change));

    const query = state.q ?? "";
    if (this.#search.value !== query) this.#search.value = query;
    this.#sharedNote.hidden = !isInSharedText(query, runs);
    fill(this.#runMenu, this.#report.runs.length > 1 && this.#drawRunMenu(state));
    fill(this.#controls, toolbar(choices, narrowed, state));

    const isFiltered = filtersOf(state).length > 0;
    this.#clear.hidden = !isFiltered;
    this.#total.textContent = this.#describeTotal(isFiltered);
  }

  #describeTotal(isFiltered) {
    if (this.listed.length === 0) return "No case matches";
    const all = count(this.#scope.cases.length, "case");
    return isFiltered ? `${number(this.listed.length)} of ${all}` : all;
  }

  #drawRunMenu(state) {
    const { runs } = this.#report;
    const options = [["", `All ${count(runs.length, "run")}`], ...runs.map((run) => [run.index, run.title])];
    return menu("Run", options, state.run, (run) => update({ run, case: null, of: null, attempt: null }));
  }

  #showMarkCount() {
    const total = markedOutputs(this.#report.runs).length;
    this.#marks.hidden = total === 0;
    this.#marks.textContent = `Download ${count(total, "mark")}`;
  }

  #leaveSearch(event) {
    if (event.key === "Enter" || event.key === "ArrowDown") focus(this.list.element);
  }
}
