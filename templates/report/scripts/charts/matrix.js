// A confusion matrix. Its columns are numbered like its rows, so that long names never push it off the screen.
import { casesLink } from "report/state.js";
import { h } from "report/ui/dom.js";
import { count, number } from "report/ui/format.js";

export function confusionMatrix(run, { classes, counts }) {
  const most = Math.max(...counts.flat());

  function cell(total, row, column) {
    if (total === 0) return h("td.none");
    const expected = classes[row];
    const predicted = classes[column];
    const title = `Expected ${expected}, answered ${predicted}: ${count(total, "case")}`;
    const attributes = { href: casesLink(run, { expected, predicted }), "aria-label": title, title };
    const link = h(`a.${row === column ? "passed" : "failed"}`, attributes, number(total));
    link.style.setProperty("--depth", total / most);
    return h("td", link);
  }

  function drawRow(totals, index) {
    const heading = h("th", { scope: "row" }, h("div", h("b", index + 1), h("span", classes[index])));
    return h(
      "tr",
      heading,
      totals.map((total, column) => cell(total, index, column)),
    );
  }

  const columns = classes.map((name, index) => h("th", { title: name }, index + 1));
  const head = h("thead", h("tr", h("th", "Expected"), columns));
  return h("table.matrix", head, h("tbody", counts.map(drawRow)));
}
