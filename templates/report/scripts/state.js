// What the page shows is kept in the fragment of its address, so that any view, filter or case can be linked to.

const NUMERIC_KEYS = ["run", "of", "attempt"];

let state = readAddress();
let listener;

function isValid([key, value]) {
  if (value == null || value === "") return false;
  return !NUMERIC_KEYS.includes(key) || /^\d+$/.test(value);
}

function readAddress() {
  const entries = [...new URLSearchParams(location.hash.slice(1))];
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

/** Merges `changes` into the state, where null removes a key. With `replace`, the Back button skips the old state. */
export function update(changes, { replace = false } = {}) {
  const address = link({ ...state, ...changes });
  state = Object.fromEntries(new URLSearchParams(address.slice(1)));
  // Draw first, because a browser can refuse to change the address many times a second.
  listener(state);
  if (replace || address === location.hash) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
}

/** Calls `draw` with the state now, and whenever it changes. */
export function watchState(draw) {
  listener = draw;
  addEventListener("hashchange", () => {
    state = readAddress();
    draw(state);
  });
  draw(state);
}
