// The controls above the list: counts that filter, menus, and the filters in force.
import { METADATA_PREFIX, ORDERS, filtersOf, hasChange, hasStatus } from "report/cases/filter.js";
import { update } from "report/state.js";
import { h } from "report/ui/dom.js";
import { clip, number, words } from "report/ui/format.js";
import { groupBy } from "report/ui/lists.js";
import { chip, menu } from "report/ui/widgets.js";

const STATUSES = ["failed", "errored", "passed", "mixed", "known_failure"];
const CHANGES = ["regressed", "unconfirmed", "flaky", "fixed", "unchanged", "not_compared"];
const KEYS_WITH_A_CONTROL = ["status", "change", "assertion", "q"];

function metadataOptions(runs) {
  const options = new Map();
  for (const { key, bars } of runs.flatMap((run) => run.charts.metadata)) {
    for (const { name } of bars) options.set(JSON.stringify([key, name]), clip(`${key}: ${name}`, 60));
  }
  return [...options].sort();
}

/** What some runs offer to filter by. It is worked out once, and not for each key that is typed. */
export function filterChoices(runs, cases) {
  const failedAssertions = groupBy(cases, (result) => Object.keys(result.failures ?? {}));
  return {
    statuses: STATUSES.filter((status) => cases.some((result) => hasStatus(result, status))),
    changes: CHANGES.filter((change) => cases.some((result) => hasChange(result, change))),
    assertions: failedAssertions.map(([name]) => [name, clip(name, 60)]),
    metadata: metadataOptions(runs),
  };
}

function countChip(key, value, total, state) {
  const pressed = state[key] === value;
  const onclick = () => update({ [key]: pressed ? null : value });
  return chip({ id: `only-${value}`, status: value, pressed, onclick }, words(value), " ", h("span", number(total)));
}

/** Each button counts the cases that pressing it would list. */
function countChips(choices, cases, state) {
  const total = (status, change) => cases.filter((each) => hasStatus(each, status) && hasChange(each, change)).length;
  return [
    choices.statuses.map((status) => countChip("status", status, total(status, state.change), state)),
    choices.changes.map((change) => countChip("change", change, total(state.status, change), state)),
  ];
}

function assertionMenu(options, state) {
  const choose = (assertion) => update({ assertion });
  const element = menu("Failed assertion", [["", "Assertion"], ...options], state.assertion, choose);
  element.classList.toggle("set", "assertion" in state);
  return element;
}

function metadataMenu(options) {
  return menu("Metadata", [["", "Metadata"], ...options], "", (pair) => {
    const [key, value] = JSON.parse(pair);
    update({ [METADATA_PREFIX + key]: value });
  });
}

function orderMenu(state) {
  const options = [...ORDERS].map(([key, { name }]) => [key, name]);
  return menu("Order", options, state.sort, (sort) => update({ sort }));
}

/** A button that removes it, for each filter that has no control of its own. */
function otherFilters(state) {
  const filters = filtersOf(state).filter(([key]) => !KEYS_WITH_A_CONTROL.includes(key));
  return filters.map(([key, value]) => {
    const text = `${key.replace(METADATA_PREFIX, "")}: ${key === "agreement" ? words(value) : value}`;
    return chip({ pressed: true, onclick: () => update({ [key]: null }) }, clip(text, 44), h("span", "×"));
  });
}

/** `cases` have passed every filter but status and change. */
export function toolbar(choices, cases, state) {
  const menus = [
    choices.assertions.length > 0 && assertionMenu(choices.assertions, state),
    choices.metadata.length > 0 && metadataMenu(choices.metadata),
    orderMenu(state),
  ];
  return [h("div.row", countChips(choices, cases, state), otherFilters(state)), h("div.menus", menus)];
}
