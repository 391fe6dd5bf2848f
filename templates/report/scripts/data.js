// Reads the blocks that `reports/html/packing.py` wrote.
import { asText } from "./ui/format.js";
import { parse } from "./ui/json.js";

const PASSED = 9; // sorts after every rank of a case that did not pass
const SHORT = 12; // a value this short may be in a turn by chance
const blocks = (kind) => [...document.querySelectorAll(`script[data-block="${kind}"]`)];

function unpack(block) {
  const packed = block.textContent;
  block.remove();
  const bytes = Uint8Array.fromBase64?.(packed) ?? Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).text();
}

/** The case's own words. A prompt's fixed text is in every case, so searching it would find them all. */
function inputs(run, { variables }, messages) {
  const values = Object.values(variables).map(asText);
  const isPrompt = ({ role, content }) => role === "system" || values.some((value) => value.length > SHORT && content.includes(value));
  // The stencil is cut from the first case, so that is where its words are.
  const own = ([message], turn) => (run.rows.length ? message : { ...message, content: run.stencil[turn] ?? message.content });
  return [...values, ...messages.map(own).filter((message) => !isPrompt(message)).map(({ content }) => content)];
}

/** As the run's own figures count it: a case's prediction is its most frequent one. */
function commonestLabels(attempts) {
  const answers = attempts.filter(({ labels, error }) => labels && !error).map(({ labels }) => labels);
  const votes = ({ predicted }) => answers.filter((other) => other.predicted === predicted).length;
  return answers.toSorted((a, b) => votes(b) - votes(a))[0];
}

/** What lists, filters and charts need of a case. The rest stays in `line` until the case is opened. */
function toRow(run, line) {
  const [result, messages, finding] = parse(line);
  const [[rank], , standing, reasons] = finding ?? [[PASSED], null, "passed", []];
  const { id, status, change, score, position, attempts } = result;
  const failures = new Map();
  const errors = [];
  const texts = [id, ...reasons, ...inputs(run, result, messages), ...Object.values(result.metadata).map(asText)];
  for (const attempt of attempts) {
    texts.push(attempt.output, ...attempt.tool_calls.map(asText));
    if (attempt.error) errors.push(attempt.error);
    for (const { label, status, passed, reason } of attempt.error ? [] : attempt.assertions) {
      if (status !== "completed") errors.push(`${label}: ${reason}`);
      else if (!passed) failures.set(label, reason);
    }
  }
  const telling = attempts.find((attempt) => attempt.status === status) ?? attempts[0];
  return {
    run, line, id, status, change, score, position, rank, standing, reasons, failures, errors,
    mixed: result.mixed,
    metadata: result.metadata,
    output: telling.output ?? "",
    labels: commonestLabels(attempts),
    latency: telling.latency_ms,
    latencies: attempts.map((attempt) => attempt.latency_ms).filter((ms) => ms != null),
    cost: attempts.reduce((sum, attempt) => sum + Number(attempt.cost_usd), 0),
    text: texts.join("\n"),
  };
}

/** The whole record of a row, with the prompt's fixed text put back around each message. */
export function fullCase(row) {
  const [result, messages, , clipped = false] = parse(row.line);
  result.messages = messages.map(([message, before, after], turn) => {
    const letters = [...(row.run.stencil[turn] ?? "")]; // Python counts code points
    const [head, tail] = [letters.slice(0, before), letters.slice(letters.length - after)];
    return { ...message, content: head.join("") + message.content + tail.join("") };
  });
  return { ...result, clipped };
}

export async function loadReport() {
  const report = parse(await unpack(blocks("report")[0]));
  report.runs = report.runs.map(({ run, ...extras }, index) => ({ ...run, ...extras, index, rows: [], byId: new Map() }));
  for (const run of report.runs) {
    for (const text of blocks(`cases-${run.index}`).map(unpack)) {
      for (const line of (await text).split("\n").slice(0, -1)) run.rows.push(toRow(run, line));
    }
    for (const row of run.rows) run.byId.set(row.id, row);
    run.siblings = report.runs.filter((other) => other.suite === run.suite);
  }
  const [exports] = blocks("exports");
  return { ...report, rows: report.runs.flatMap((run) => run.rows), exports: exports && parse(await unpack(exports)) };
}
