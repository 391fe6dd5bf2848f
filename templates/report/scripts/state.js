// What the page shows is kept in the fragment of its address, so that any view, filter or case can be linked to.

const NUMERIC_KEYS = ["run", "of", "attempt"];

let state = parse(location.hash);
let listener;

function isValid([key, value]) {
  if (value == null || value === "") return false;
  return !NUMERIC_KEYS.includes(key) || /^\d+$/.test(value);
}

function parse(address) {
  const entries = [...new URLSearchParams(address.slice(1))];
  return Object.fromEntries(entries.filter(isValid));
}

export function link(parameters) {
  return `#${new URLSearchParams(Object.entries(parameters).filter(isValid))}`;
}

export function casesLink(run, filters) {
  return link({ view: "cases", run: run.index, ...filters });
}

export function caseLink(result, filters) {
  return casesLink(result.run, { ...filters, case: result.id });
}

export function currentState() {
  return state;
}

/** Shows an address at once, where following a link would take a moment. With `replace`, Back skips the old one. */
export function goTo(address, { replace = false } = {}) {
  state = parse(address);
  // Draw first, because a browser can refuse to change the address many times a second.
  listener(state);
  if (replace || address === location.hash) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
}

/** Merges `changes` into the state, where null removes a key. */
export function update(changes, options) {
  goTo(link({ ...state, ...changes }), options);
}

/** Calls `draw` with the state now, and whenever it changes. */
export function watchState(draw) {
  listener = draw;
  addEventListener("hashchange", () => {
    state = parse(location.hash);
    draw(state);
  });
  draw(state);
}
