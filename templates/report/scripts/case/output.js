// What came back in one attempt, alone or beside the baseline's answer.
import { section } from "report/case/section.js";
import { forkedTimeline, timeline } from "report/case/timeline.js";
import { getMark, setMark } from "report/marks.js";
import { update } from "report/state.js";
import { wordDiff } from "report/ui/diff.js";
import { fill, h } from "report/ui/dom.js";
import { clamped, fold } from "report/ui/folding.js";
import { clip } from "report/ui/format.js";
import { codeBlock, findJson, indented } from "report/ui/json.js";
import { chip, plainBadge } from "report/ui/widgets.js";

const VERDICTS = [
  { verdict: "good", label: "Good", status: "passed", key: "g" },
  { verdict: "bad", label: "Bad", status: "failed", key: "b" },
];

/** What is said below an attempt's output. */
function footnotes(attempt) {
  return [
    attempt.error && h("p.callout.errored", attempt.error),
    attempt.truncated && h("p.callout.errored", "The reply was cut off at the token limit."),
    attempt.facts && h("small", attempt.facts),
    attempt.thinking && fold("Thinking", h("p.text.muted", attempt.thinking)),
    attempt.metadata && fold("Response metadata", codeBlock(JSON.stringify(attempt.metadata))),
    attempt.artifacts && fold("Artifacts", codeBlock(JSON.stringify(attempt.artifacts))),
  ];
}

function sideTitle(name, attempt) {
  return h("h4", name, " ", plainBadge(attempt.status));
}

/** Two blocks of text with their changed words marked. A side with no output has no block. */
export function comparedOutputs(oldText, newText, layOut = indented) {
  const { before, after } = wordDiff(layOut(oldText ?? ""), layOut(newText ?? ""));
  return {
    before: oldText && clamped(h("pre.code", before)),
    after: newText && clamped(h("pre.code", after)),
  };
}

function baselineReasons(result) {
  return result.baseline_reasons?.map((reason) => h("small", clip(reason, 400)));
}

function besideBaseline(result, attempt, raw) {
  const { baseline } = result;
  const titles = { before: sideTitle("Baseline", baseline), after: sideTitle("This change", attempt) };
  const notes = { before: [baselineReasons(result), footnotes(baseline)], after: footnotes(attempt) };
  if (attempt.fork) return forkedTimeline({ baseline, attempt, titles, notes });

  const outputs = comparedOutputs(baseline.output, attempt.output, raw ? String : indented);
  const side = (name) => h("div.stack", titles[name], outputs[name], notes[name]);
  return h("div.sides", side("before"), side("after"));
}

function alone(attempt, raw) {
  if (attempt.steps) return [timeline(attempt.steps), footnotes(attempt)];
  if (!attempt.output) return footnotes(attempt);
  const block = raw ? h("pre.code", attempt.output) : codeBlock(attempt.output);
  return [clamped(block), footnotes(attempt)];
}

function attemptTabs(attempts, current) {
  const keys = { [current - 1]: "[", [current + 1]: "]" };
  const tabs = attempts.map(({ status }, index) => {
    const onclick = () => update({ attempt: index + 1 }, { replace: true });
    const options = { id: `attempt-${index + 1}`, status, pressed: index === current, key: keys[index], onclick };
    return chip(options, `Attempt ${index + 1}`, h("span.unseen", ` ${status}`));
  });
  return h("div.row", tabs);
}

/** Buttons that mark the output as good or bad. Pressing one again removes the mark. */
function markButtons(result, attemptIndex) {
  function press(verdict) {
    const isSet = getMark(result, attemptIndex) === verdict;
    setMark(result, attemptIndex, isSet ? null : verdict);
    showPressed();
  }

  function showPressed() {
    for (const [index, { verdict }] of VERDICTS.entries()) {
      buttons[index].setAttribute("aria-pressed", getMark(result, attemptIndex) === verdict);
    }
  }

  const buttons = VERDICTS.map(({ verdict, label, status, key }) => {
    return chip({ status, key, onclick: () => press(verdict) }, label);
  });
  showPressed();
  return h("div.row.marking", { role: "group", "aria-label": "Your mark" }, h("small", "Your mark"), buttons);
}

export function outputSection(result, attemptIndex) {
  const attempt = result.attempts[attemptIndex];
  const body = h("div.stack");

  function draw(raw) {
    fill(body, result.baseline ? besideBaseline(result, attempt, raw) : alone(attempt, raw));
  }

  // JSON is shown indented, but its exact spacing matters to some assertions.
  const isTimeline = Boolean(attempt.steps);
  const hasJson = !isTimeline && [attempt, result.baseline].some((each) => findJson(each?.output ?? ""));
  const checkbox = h("input", { type: "checkbox", onchange: () => draw(checkbox.checked) });
  const canBeMarked = Boolean(attempt.output || attempt.steps) && !attempt.error && !result.clipped;

  draw(false);
  return section(
    isTimeline ? "Transcript" : "Output",
    [hasJson && h("label.row.raw", checkbox, "Raw text"), canBeMarked && markButtons(result, attemptIndex)],
    result.attempts.length > 1 && attemptTabs(result.attempts, attemptIndex),
    body,
    result.baseline_note && h("small", result.baseline_note),
  );
}
