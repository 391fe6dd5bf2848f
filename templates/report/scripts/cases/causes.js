// Shown until a case is opened: the listed failures by assertion, and the errors by message.
import { barRows } from "../charts/bars.js";
import { link } from "../state.js";
import { h } from "../ui/dom.js";
import { clip, count, number } from "../ui/format.js";
import { card } from "../ui/widgets.js";
import { errorGroup, groups } from "./filter.js";

export function causes(rows, state) {
  const share = (status, name, members, filter, note) => ({
    name,
    note,
    href: link({ ...state, ...filter }),
    value: count(members.length, "case"),
    parts: [[status, members.length / rows.length]],
  });
  const failures = groups(rows, (row) => row.failures.keys()).map(([label, members]) => {
    const commonest = groups(members, (row) => [row.failures.get(label)].filter(Boolean)).slice(0, 3);
    const note = commonest.map(([reason, alike]) => h("span.reason", h("b", `${number(alike.length)}×`), clip(reason, 200)));
    return share("failed", label, members, { assertion: label }, note);
  });
  const errors = groups(rows, (row) => new Set(row.errors.map(errorGroup))).map(([error, members]) =>
    share("errored", clip(members[0].errors.find((each) => errorGroup(each) === error), 200), members, { error }),
  );
  return h(
    "div.stack.causes",
    failures.length > 0 && card("Failures by assertion", `of ${count(rows.length, "case")} listed`, barRows(failures)),
    errors.length > 0 && card("Errors by message", "what could not be graded", barRows(errors)),
    rows.length > 0 && h("p.empty.wide-only", "Pick a case, or press ", h("kbd", "j"), " and ", h("kbd", "k"), " to walk through them."),
  );
}
