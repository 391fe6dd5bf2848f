// The list of cases. Only the rows in sight exist, so a large run costs no more than a small one.
import { getMark } from "report/marks.js";
import { fill, h } from "report/ui/dom.js";
import { clip } from "report/ui/format.js";
import { badge, statusIcon } from "report/ui/widgets.js";

const ROW_HEIGHT = 56; // as `.case-row` in cases.css
const SPARE_ROWS = 4;

function standingBadge(result) {
  if (result.standing !== result.status) return badge(result.standing);
  return result.mixed && badge("mixed");
}

function rowContent(result, origin) {
  const mark = getMark(result, result.telling_attempt);
  const preview = result.reasons?.[0] ?? result.attempts[result.telling_attempt].output ?? "";
  const score = h("span.score", { title: "Score" }, result.score ?? "–");
  return [
    statusIcon(result.status),
    h("div", h("b", result.name), h("small", origin)),
    h("span.row", mark && h("span.tag", mark), standingBadge(result), score),
    h("p", clip(preview, 160)),
  ];
}

export class CaseList {
  #cases = [];
  #selected = null;
  #originOf = () => "";
  #scrollTop = 0;
  #rows = h("div");
  #track = h("div.track", this.#rows);
  #onChoose;

  constructor(onChoose) {
    this.#onChoose = onChoose;
    const attributes = { id: "case-list", role: "listbox", tabindex: 0, "aria-label": "Cases" };
    this.element = h("div.case-list", attributes, this.#track);
    this.element.addEventListener("scroll", () => this.#onScroll());
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    new ResizeObserver(() => this.restore()).observe(this.element);
  }

  /** `originOf` says which run a case is from, where the list holds several runs. */
  show({ cases, selected, originOf, scrollTop }) {
    this.#cases = cases;
    this.#selected = selected;
    this.#originOf = originOf;
    this.#scrollTop = scrollTop;
    this.#track.style.height = `${cases.length * ROW_HEIGHT}px`;
    this.element.hidden = cases.length === 0;
    if (this.isVisible) this.restore();
    else this.draw();
  }

  get scrollTop() {
    return this.#scrollTop;
  }

  get isVisible() {
    return this.element.clientHeight > 0;
  }

  /** Scrolls back to where the list was, since a hidden list forgets that, and brings the selected case into view. */
  restore() {
    if (!this.isVisible) return;
    const index = this.#cases.indexOf(this.#selected);
    if (index >= 0) {
      const top = index * ROW_HEIGHT;
      const least = top + ROW_HEIGHT - this.element.clientHeight;
      this.#scrollTop = Math.min(top, Math.max(this.#scrollTop, least));
    }
    this.element.scrollTop = this.#scrollTop;
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const length = Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const inSight = this.#cases.slice(first, first + length);
    const rows = inSight.map((result, offset) => this.#row(result, first + offset));
    this.#rows.style.translate = `0 ${first * ROW_HEIGHT}px`;
    fill(this.#rows, rows);

    const selectedRow = rows[inSight.indexOf(this.#selected)];
    if (selectedRow) this.element.setAttribute("aria-activedescendant", selectedRow.id);
    else this.element.removeAttribute("aria-activedescendant");
  }

  #row(result, index) {
    const attributes = {
      id: `row-${index}`,
      role: "option",
      "aria-posinset": index + 1,
      "aria-setsize": this.#cases.length,
      "aria-selected": String(result === this.#selected),
      onclick: () => this.#onChoose(result),
    };
    return h("div.case-row", attributes, rowContent(result, this.#originOf(result)));
  }

  #onScroll() {
    if (!this.isVisible) return;
    this.#scrollTop = this.element.scrollTop;
    this.draw();
  }

  #onKey(event) {
    if (event.key !== "Enter") return;
    this.#onChoose(this.#cases.includes(this.#selected) ? this.#selected : this.#cases[0]);
  }
}
