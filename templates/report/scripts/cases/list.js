// The list of cases. Only the rows in sight exist, so its cost does not grow with the run.
import { fill, h } from "../ui/dom.js";
import { clip, number } from "../ui/format.js";
import { badge, mark } from "../ui/widgets.js";

const HEIGHT = 56; // as `.case-row` in cases.css
const SPARE = 4;

export function caseList(choose) {
  let [rows, selected, origin] = [[], null, () => ""];
  const visible = h("div");
  const track = h("div.track", visible);
  const element = h("div.case-list", { id: "case-list", role: "listbox", tabindex: 0, "aria-label": "Cases", onscroll: draw }, track);
  new ResizeObserver(reveal).observe(element);

  function option(row, at) {
    const change = row.change === "fixed" ? "fixed" : row.standing !== row.status ? row.standing : row.mixed && "mixed";
    const place = { "aria-posinset": at + 1, "aria-setsize": rows.length, "aria-selected": String(row === selected) };
    return h(
      "div.case-row",
      { id: `row-${at}`, role: "option", onclick: () => choose(row), ...place },
      mark(row.status),
      h("div", h("b", row.id), h("small", origin(row))),
      h("span.row", change && badge(change), h("span.score", { title: "Score" }, row.score == null ? "–" : number(Math.round(row.score)))),
      h("p", clip(row.reasons[0] ?? row.output, 160)),
    );
  }

  function draw() {
    const first = Math.max(0, Math.floor(element.scrollTop / HEIGHT) - SPARE);
    const inSight = rows.slice(first, first + Math.ceil(innerHeight / HEIGHT) + 2 * SPARE);
    visible.style.translate = `0 ${first * HEIGHT}px`;
    fill(visible, inSight.map((row, at) => option(row, first + at)));
    if (inSight.includes(selected)) element.setAttribute("aria-activedescendant", `row-${first + inSight.indexOf(selected)}`);
    else element.removeAttribute("aria-activedescendant");
  }

  function reveal() {
    const top = rows.indexOf(selected) * HEIGHT;
    if (top >= 0) element.scrollTop = Math.min(top, Math.max(element.scrollTop, top + HEIGHT - element.clientHeight));
    draw();
  }

  /** `originOf` says which run a row is from, where the list holds several. */
  function show(shown, chosen, originOf) {
    if (shown !== rows) element.scrollTop = 0;
    [rows, selected, origin] = [shown, chosen, originOf];
    track.style.height = `${rows.length * HEIGHT}px`;
    element.hidden = !rows.length;
    reveal();
  }

  return { element, show };
}
