// The controls above the list: counts that filter, menus, and the filters in force.
import { update } from "../state.js";
import { h } from "../ui/dom.js";
import { clip, number, words } from "../ui/format.js";
import { chip, select } from "../ui/widgets.js";
import { META, ORDERS, groups, hasChange, hasStatus, isFilter, metadataGroups } from "./filter.js";

const FACETS = [
  ["status", hasStatus, ["failed", "errored", "passed", "mixed"]],
  ["change", hasChange, ["regressed", "flaky", "fixed", "unchanged", "not_compared"]],
];
const HAS_A_CONTROL = ["status", "change", "assertion", "q"];

/** What a set of rows offers to filter by. It is worked out once, not for each keystroke. */
export function choices(rows) {
  return {
    facets: FACETS.map(([key, has, values]) => [key, has, values.filter((value) => rows.some((row) => has(row, value)))]),
    assertions: groups(rows, (row) => row.failures.keys()).map(([label]) => [label, clip(label, 60)]),
    metadata: metadataGroups(rows).flatMap(([key, values]) =>
      values.map(([value]) => [JSON.stringify([key, value]), clip(`${key}: ${value}`, 60)]).sort(),
    ),
  };
}

function counts({ facets }, rows, state) {
  return facets.flatMap(([key, has, values], at) => {
    const [otherKey, hasOther] = facets[1 - at];
    const pool = rows.filter((row) => hasOther(row, state[otherKey]));
    return values.map((value) => {
      const pressed = state[key] === value;
      const total = pool.reduce((sum, row) => sum + has(row, value), 0);
      const onclick = () => update({ [key]: pressed ? null : value });
      return chip({ id: `only-${value}`, status: value, pressed, onclick }, words(value), " ", h("span", number(total)));
    });
  });
}

function menus({ assertions, metadata }, state) {
  const byAssertion = select("Failed assertion", [["", "Assertion"], ...assertions], state.assertion, (assertion) => update({ assertion }));
  byAssertion.classList.toggle("set", "assertion" in state);
  const addMetadata = (pair) => {
    const [key, value] = JSON.parse(pair);
    update({ [META + key]: value });
  };
  return [
    assertions.length > 0 && byAssertion,
    metadata.length > 0 && select("Metadata", [["", "Metadata"], ...metadata], "", addMetadata),
    select("Order", Object.entries(ORDERS).map(([key, [name]]) => [key, name]), state.sort, (sort) => update({ sort })),
  ];
}

function inForce(state) {
  return Object.entries(state)
    .filter(([key]) => isFilter(key) && !HAS_A_CONTROL.includes(key))
    .map(([key, value]) =>
      chip({ pressed: true, onclick: () => update({ [key]: null }) }, clip(`${key.replace(META, "")}: ${value}`, 44), h("span", "×")),
    );
}

/** `rows` have passed every filter but status and change. */
export const toolbar = (offered, rows, state) => [
  h("div.row", counts(offered, rows, state), inForce(state)),
  h("div.menus", menus(offered, state)),
];
