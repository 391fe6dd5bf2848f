// A transcript as a timeline of messages and tool calls, alone or beside the baseline's.
import { wordDiff } from "report/ui/diff.js";
import { h } from "report/ui/dom.js";
import { clamped, fold } from "report/ui/folding.js";
import { count } from "report/ui/format.js";

const SHARED_STEPS_SHOWN = 2;
const SHORT_RESULT = 160;
const LABELS = { user: "User", assistant: "Assistant", system: "System", call: "Tool call", tool: "Tool" };

function toolResult({ result, is_error: isError }, content = result) {
  if (result == null) return null;
  const label = isError ? "Failed with" : "Returned";
  const block = h("pre", content);
  if (result.length > SHORT_RESULT && !isError && content === result) {
    return fold(`${label} ${count(result.length, "character")}`, clamped(block));
  }
  return h(`div.result.${isError ? "errored" : ""}`, h("small", label), clamped(block));
}

/** `marked` holds the step's text and result with their changed words marked, where it has a counterpart. */
function stepItem(step, flag, marked = {}) {
  const text = marked.text ?? step.text;
  const heading = h(
    "div.row",
    h("span.role", LABELS[step.kind]),
    step.tool && h("code.tool-name", step.tool),
    flag && h("span.flag", flag),
  );
  const body = step.kind === "call" ? h("pre.code", text) : h("p.text", text);
  return h(`li.step.${step.kind}.${flag ? "flagged" : ""}`, heading, clamped(body), toolResult(step, marked.result));
}

export function timeline(steps) {
  return h(
    "ol.timeline",
    steps.map((step) => stepItem(step)),
  );
}

/** The steps on which both sides agree are shown once, and all but the last few are folded. */
function sharedPart(steps, isWhole) {
  if (steps.length === 0) return null;
  const title = isWhole
    ? "Both sides took the same steps"
    : `The same on both sides for ${count(steps.length, "step")}`;
  const foldedCount = isWhole ? 0 : Math.max(steps.length - SHARED_STEPS_SHOWN, 0);
  const folded = foldedCount > 0 && fold(count(foldedCount, "earlier step"), timeline(steps.slice(0, foldedCount)));
  return h("div.stack.shared", h("h4.muted", title), folded, timeline(steps.slice(foldedCount)));
}

/** The text and the result of two steps that stand for each other, with their changed words marked. */
function markPair(before, after) {
  const marks = { before: {}, after: {} };
  for (const part of ["text", "result"]) {
    if (before[part] === after[part]) continue;
    const diff = wordDiff(before[part] ?? "", after[part] ?? "");
    marks.before[part] = diff.before;
    marks.after[part] = diff.after;
  }
  return marks;
}

/** For each side, a map from the index of a step to its marked words. */
function markSteps(steps, pairs) {
  const marks = { before: new Map(), after: new Map() };
  for (const { baseline, head } of pairs) {
    // A very long transcript may have been clipped.
    if (!steps.before[baseline] || !steps.after[head]) continue;
    const pair = markPair(steps.before[baseline], steps.after[head]);
    marks.before.set(baseline, pair.before);
    marks.after.set(head, pair.after);
  }
  return marks;
}

/** `titles` and `notes` hold what goes above and below each side, as `before` and `after`. */
export function forkedTimeline({ baseline, attempt, titles, notes }) {
  const { fork } = attempt;
  const steps = { before: baseline.steps ?? [], after: attempt.steps ?? [] };
  const isSame = fork.shared_steps === Math.max(steps.before.length, steps.after.length);
  const marks = markSteps(steps, fork.pairs ?? []);
  const firstDifferentCall = { before: fork.baseline_call, after: fork.head_call };

  function flagOf(name, index) {
    if (index === fork.shared_steps) return "First difference";
    return index === firstDifferentCall[name] ? "First different call" : null;
  }

  function side(name) {
    const items = steps[name].map((step, index) => stepItem(step, flagOf(name, index), marks[name].get(index)));
    const rest = items.slice(fork.shared_steps);
    const ending = !isSame && h("p.muted", "This side ended here.");
    return h("div.stack", titles[name], rest.length > 0 ? h("ol.timeline", rest) : ending, notes[name]);
  }

  return [
    sharedPart(steps.after.slice(0, fork.shared_steps), isSame),
    h("div.sides.fork", side("before"), side("after")),
  ];
}
