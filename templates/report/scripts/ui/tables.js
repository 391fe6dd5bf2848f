// Tables. A column has a `heading`, and a `cell` function that draws it for one item.
import { h } from "report/ui/dom.js";
import { paged } from "report/ui/folding.js";

const WIDE_KINDS = ["long", "picture", "prose"];

/** Columns that are false are left out. A column's `kind` becomes the class of its cells. */
export function table(columns, items) {
  const shown = columns.filter(Boolean);

  function row(item) {
    const cells = shown.map(({ heading, kind = "", cell }) => {
      const content = h("div", cell(item));
      return h(`td.${kind}`, { "data-heading": heading }, content);
    });
    return h("tr", cells);
  }

  const headings = shown.map(({ heading, kind = "" }) => h(`th.${kind}`, heading));
  return h("table", h("thead", h("tr", headings)), h("tbody", items.map(row)));
}

/** A table that shows a page of rows at a time. On a phone, a wide one stacks each row's cells, so nothing scrolls. */
export function dataTable(key, columns, items, pageSize = 12) {
  const isWide = columns.some((column) => WIDE_KINDS.includes(column.kind));
  const selector = isWide ? "div.data-table.stacking" : "div.data-table";
  return paged(key, items, pageSize, (some) => h(selector, table(columns, some)));
}
