// Which cases the state selects, and in what order. Nothing here draws.
import { matchesQuery, parseQuery } from "report/cases/search.js";

export const METADATA_PREFIX = "meta.";

export const ORDERS = new Map([
  ["", { name: "Worst first", compare: (a, b) => a.rank - b.rank || (a.score ?? 0) - (b.score ?? 0) }],
  ["suite", { name: "Suite order", compare: () => 0 }],
  ["slowest", { name: "Slowest first", compare: (a, b) => (b.latency_ms ?? 0) - (a.latency_ms ?? 0) }],
  ["costliest", { name: "Costliest first", compare: (a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0) }],
]);

export function hasStatus(result, status) {
  if (!status) return true;
  if (status === "mixed") return result.mixed === true;
  if (status === "known_failure") return "known_failure" in result;
  return result.status === status;
}

export function hasChange(result, change) {
  return !change || result.change === change;
}

function ownValue(object, key) {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

function searchTest(query) {
  const terms = parseQuery(query);
  return (result) => matchesQuery(result, terms);
}

/** For each key of the state, a function from its value to a test of a case. */
const TESTS = new Map([
  ["assertion", (name) => (result) => ownValue(result.failures, name) !== undefined],
  ["changed", (name) => (result) => result.changed_assertions?.includes(name)],
  ["error", (kind) => (result) => ownValue(result.errors, kind) !== undefined],
  ["expected", (label) => (result) => result.expected === label],
  ["predicted", (label) => (result) => result.predicted === label],
  ["preference", (outcome) => (result) => result.preference?.outcome === outcome],
  ["agreement", (cell) => (result) => result.agreement === cell],
  ["q", searchTest],
]);

function testFor(key, value) {
  if (!key.startsWith(METADATA_PREFIX)) return TESTS.get(key)?.(value);
  const name = key.slice(METADATA_PREFIX.length);
  return (result) => ownValue(result.groups, name)?.includes(value);
}

export function isFilter(key) {
  return key === "status" || key === "change" || TESTS.has(key) || key.startsWith(METADATA_PREFIX);
}

/** The entries of the state that are filters. */
export function filtersOf(state) {
  return Object.entries(state).filter(([key]) => isFilter(key));
}

/** The cases that pass every filter but status and change. The buttons of those two count these cases. */
export function narrow(cases, state) {
  const tests = filtersOf(state)
    .map(([key, value]) => testFor(key, value))
    .filter(Boolean);
  return cases.filter((result) => tests.every((test) => test(result)));
}
