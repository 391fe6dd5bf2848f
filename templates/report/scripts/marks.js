// The reader's marks on outputs, and the dataset that they make for `calibration`.
import { wholeText } from "report/case/input.js";
import { load, save } from "report/saved.js";
import { h } from "report/ui/dom.js";
import { count } from "report/ui/format.js";
import { groupBy } from "report/ui/lists.js";
import { download, openDialog, withCode } from "report/ui/widgets.js";

const marksOfRuns = new Map();
const listeners = [];
let allSaved = true;

/** A run's marks, as a map from a case's id to an object from an attempt's index to "good" or "bad". */
function marksOf(run) {
  if (!marksOfRuns.has(run)) {
    const entries = JSON.parse(load(`marks-${run.id}`) ?? "[]");
    marksOfRuns.set(run, new Map(entries));
  }
  return marksOfRuns.get(run);
}

/** A mark remembers its output, so that it does not pass to another one when the case is retried. */
export function getMark(result, attemptIndex) {
  const mark = marksOf(result.run).get(result.id)?.[attemptIndex];
  if (!mark || mark.output !== result.attempts[attemptIndex].output) return null;
  return mark.verdict;
}

/** A null `verdict` removes the mark. */
export function setMark(result, attemptIndex, verdict) {
  const marks = marksOf(result.run);
  const { output } = result.attempts[attemptIndex];
  marks.set(result.id, { ...marks.get(result.id), [attemptIndex]: verdict && { verdict, output } });
  allSaved = save(`marks-${result.run.id}`, JSON.stringify([...marks]));
  for (const listener of listeners) listener();
}

export function watchMarks(listener) {
  listeners.push(listener);
}

export function markedOutputs(runs) {
  const found = [];
  for (const run of runs) {
    for (const id of marksOf(run).keys()) {
      const result = run.casesById.get(id);
      for (const [index, attempt] of result?.attempts.entries() ?? []) {
        const verdict = getMark(result, index);
        if (verdict) found.push({ result, attempt, verdict });
      }
    }
  }
  return found;
}

function conversation(result) {
  return result.messages.map((message, turn) => ({
    role: message.role,
    content: wholeText(result, turn),
    tool_calls: message.tool_calls,
    tool_call_id: message.tool_call_id,
  }));
}

/** A step of a timeline as messages, in the form in which a conversation is logged. */
function stepMessages({ kind, text, tool, result }, index) {
  if (kind !== "call") return [{ role: kind, content: text }];
  const id = `call_${index}`;
  const call = { id, type: "function", function: { name: tool, arguments: text } };
  const messages = [{ role: "assistant", content: "", tool_calls: [call] }];
  if (result != null) messages.push({ role: "tool", tool_call_id: id, content: result });
  return messages;
}

function datasetText(outputs) {
  const usedIds = new Set();
  const lines = outputs.map(({ result, attempt, verdict }) => {
    let id = result.id;
    for (let number = 2; usedIds.has(id); number++) id = `${result.id} (${number})`;
    usedIds.add(id);

    const row = { id, ...result.variables, metadata: result.metadata };
    if (result.messages.length > 0) row.messages = conversation(result);
    row.marked_output = attempt.steps?.flatMap(stepMessages) ?? attempt.output;
    row.human = verdict;
    return `${JSON.stringify(row)}\n`;
  });
  return lines.join("");
}

function suiteSection([suite, outputs]) {
  const { folder, dataset_file: file, text } = outputs[0].result.run.marks_suite;
  const advice = `Save the file in \`${folder}\`, and this suite beside it as \`marks.eval.yaml\`.`;
  const good = outputs.filter(({ verdict }) => verdict === "good").length;
  const button = h("button.primary", { onclick: () => download(file, datasetText(outputs)) }, `Download ${file}`);
  return h(
    "section.stack",
    h("div.row", h("h3", suite, " ", h("small", `${good} good, ${outputs.length - good} bad`)), button),
    h("small", withCode(advice)),
    h("pre.code", text),
  );
}

export function showMarks(runs) {
  const outputs = markedOutputs(runs);
  const suites = groupBy(outputs, ({ result }) => [result.run.family]);
  const storage = allSaved ? "Your marks are kept in this browser only." : "This browser does not keep your marks.";
  const advice = "As a dataset, they show how often an assertion agrees with you.";
  const content = h("div.stack.marks", h("p.muted", `${storage} ${advice}`), suites.map(suiteSection));
  openDialog(count(outputs.length, "marked output"), content);
}
