// What is shown lives in the URL's fragment, so that any view, filter or case can be linked.

const NUMBERS = ["run", "of", "attempt"];

const isSet = ([key, value]) => value != null && value !== "" && (!NUMBERS.includes(key) || /^\d+$/.test(value));
const kept = (params) => Object.entries(params).filter(isSet);
const read = () => Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(isSet));

let state = read();
let listener;

export const link = (params) => `#${new URLSearchParams(kept(params))}`;
export const casesLink = (run, filters) => link({ view: "cases", run: run?.index, ...filters });
export const caseLink = (row) => casesLink(row.run, { case: row.id });

/** Merge `changes` into the state, where null removes a key. Only a `step` is one for the Back button. */
export function update(changes, { step = true } = {}) {
  state = Object.fromEntries(kept({ ...state, ...changes }).map(([key, value]) => [key, String(value)]));
  listener(state);
  history[step && link(state) !== location.hash ? "pushState" : "replaceState"](null, "", link(state));
}

export function watch(draw) {
  listener = draw;
  addEventListener("hashchange", () => draw((state = read())));
  draw(state);
}
