// The Cases view: the filtered list beside the open case.
import { caseArticle } from "report/case/article.js";
import { causes } from "report/cases/causes.js";
import { Master } from "report/cases/master.js";
import { update } from "report/state.js";
import { fill, focus, h } from "report/ui/dom.js";
import { number } from "report/ui/format.js";

function closeCase() {
  update({ case: null, of: null, attempt: null });
}

export class CasesView {
  id = "cases";
  name = "Cases";

  #report;
  #master;
  #state = {};
  #selected;

  #previous = h("button.quiet", { "data-key": "k", onclick: () => this.#walk(-1) }, "Previous");
  #next = h("button.quiet", { "data-key": "j", onclick: () => this.#walk(1) }, "Next");
  #close = h("button.quiet", { "data-key": "Escape", onclick: closeCase }, "← All cases");
  #place = h("small");
  #content = h("div");
  #detail = h(
    "section.detail",
    { "aria-label": "Case", tabindex: 0 },
    h("div.row.pager", this.#close, this.#place, this.#previous, this.#next),
    this.#content,
  );
  #element;

  constructor(report) {
    this.#report = report;
    this.#master = new Master(report, (result) => this.#choose(result));
    this.#element = h("div.triage", h("h1.unseen", "Cases"), this.#master.element, this.#detail);
  }

  draw(state) {
    const before = { state: this.#state, selected: this.#selected };
    const hadFocus = this.#element.contains(document.activeElement);
    const focusedId = document.activeElement.id;
    this.#state = state;
    this.#selected = this.#find(state);

    this.#element.classList.toggle("open", "case" in state);
    this.#master.show(state, this.#selected);
    this.#drawPager();

    const caseChanged = state.case !== before.state.case || this.#selected !== before.selected;
    const keepsArticle = "case" in state && !caseChanged && state.attempt === before.state.attempt;
    if (!keepsArticle) fill(this.#content, this.#drawContent());
    if (caseChanged) this.#detail.scrollTop = 0;
    if (hadFocus) this.#moveFocus(caseChanged, focusedId);
    return this.#element;
  }

  onEnter() {
    this.#master.list.restore();
    this.#focusMainPart();
  }

  #find(state) {
    const { runs } = this.#report;
    const run = runs[state.of ?? state.run] ?? runs.find((each) => each.casesById.has(state.case));
    return run?.casesById.get(state.case);
  }

  #drawPager() {
    const { listed } = this.#master;
    const index = listed.indexOf(this.#selected);
    this.#place.textContent = index < 0 ? "" : `${number(index + 1)} of ${number(listed.length)}`;
    this.#previous.disabled = index < 1;
    this.#next.disabled = index === listed.length - 1;
    this.#close.disabled = !("case" in this.#state);
  }

  #drawContent() {
    const state = this.#state;
    if (!("case" in state)) return causes(this.#master.listed, state);
    if (!this.#selected) return h("p.empty", `This report has no case “${state.case}”.`);
    return caseArticle(this.#report, this.#selected, state.attempt);
  }

  #focusMainPart() {
    focus("case" in this.#state ? this.#detail : this.#master.list.element);
  }

  /** Focus goes to the case that was opened, or back to the list. Someone who walks the list stays in it. */
  #moveFocus(caseChanged, focusedId) {
    const { list } = this.#master;
    if (!this.#element.contains(document.activeElement)) focus(document.getElementById(focusedId));

    const focused = document.activeElement;
    const isLost = !this.#element.contains(focused) || focused.disabled || !focused.checkVisibility();
    const isWalking = [list.element, this.#previous, this.#next].includes(focused);
    if (isLost || (caseChanged && !isWalking)) this.#focusMainPart();
  }

  #open(result, options) {
    const listsSeveralRuns = this.#report.runs.length > 1 && !this.#report.runs[this.#state.run];
    update({ case: result.id, of: listsSeveralRuns ? result.run.index : null, attempt: null }, options);
  }

  #choose(result) {
    this.#open(result);
    focus(this.#detail);
  }

  #walk(step) {
    const { listed } = this.#master;
    const next = listed[listed.indexOf(this.#selected) + step];
    // The Back button returns to the list, and not through every case that was walked past.
    if (next) this.#open(next, { replace: Boolean(this.#selected) });
  }
}
