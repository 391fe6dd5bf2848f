// What came back in one attempt, alone or beside the baseline's.
import { fill, h } from "../ui/dom.js";
import { count, duration, money, number, words } from "../ui/format.js";
import { code, findJson, indented } from "../ui/json.js";
import { dotted, fold, plainBadge } from "../ui/widgets.js";
import { wordDiff } from "./diff.js";
import { toolCalls } from "./input.js";

const ORIGINS = { cache: "from the cache", replay: "from a recording" };

/** The facts of a candidate's or a judge's call. */
export const callFacts = ({ latency_ms, cost_usd, usage, origin, finish_reason = "stop", transport_retries }) =>
  dotted(
    latency_ms != null && duration(latency_ms),
    origin && (cost_usd == null ? "price unknown" : money(cost_usd)),
    usage && `${count(usage.input_tokens ?? 0, "token")} in, ${number(usage.output_tokens ?? 0)} out`,
    ORIGINS[origin],
    finish_reason && finish_reason !== "stop" && `ended by ${words(finish_reason)}`,
    transport_retries && `retried ${count(transport_retries, "time")} in transport`,
  );

/** `text` is the output as it should be shown. */
function reply(attempt, text) {
  return [
    attempt.error && h("p.callout.errored", attempt.error),
    attempt.output && text,
    toolCalls(attempt.tool_calls),
    attempt.truncated && h("p.callout.errored", "The reply was cut off at the token limit."),
    h("small", callFacts(attempt)),
    attempt.thinking && fold("Thinking", h("p.text.muted", attempt.thinking)),
    Object.keys(attempt.metadata).length > 0 && fold("Response metadata", code(JSON.stringify(attempt.metadata))),
    attempt.artifacts.length > 0 && fold("Artifacts", code(JSON.stringify(attempt.artifacts))),
  ];
}

function sideBySide(old, now, format) {
  const texts = [old, now].map(({ output }) => format(output ?? ""));
  const [before, after] = texts.every(Boolean) ? wordDiff(...texts) : texts;
  const side = (name, attempt, text) =>
    h("div.stack", h("h4", name, " ", plainBadge(attempt.status)), reply(attempt, h("pre.code", text)));
  return h("div.sides", side("Baseline", old, before), side("This change", now, after));
}

/** The output, and a switch to its exact text where JSON is laid out: spacing matters to some assertions. */
export function output(attempt, old) {
  const body = h("div.stack");
  const draw = (raw) =>
    fill(body, old ? sideBySide(old, attempt, raw ? String : indented) : reply(attempt, raw ? h("pre.code", attempt.output) : code(attempt.output ?? "")));
  const hasJson = [attempt, old].some((each) => findJson(each?.output ?? ""));
  const toggle = h("label.row.raw", h("input", { type: "checkbox", onchange: (event) => draw(event.target.checked) }), "Raw text");
  return { body: draw(false), toggle: hasJson && toggle };
}
