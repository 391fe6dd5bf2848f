// What a case sent: its conversation, documents and variables.
import { h } from "report/ui/dom.js";
import { background, clamped, fold, gap } from "report/ui/folding.js";
import { asText, fileSize } from "report/ui/format.js";
import { codeBlock } from "report/ui/json.js";
import { table } from "report/ui/tables.js";

const SHORT_MESSAGE = 240;
const SHORTEST_VALUE = 4; // A shorter value may be in a message by chance.
const NOTHING_SHARED = { start: "", end: "" };

function sharedText(result, turn) {
  return result.run.shared_texts[turn] ?? NOTHING_SHARED;
}

/** A message as it was sent, with the text that every case shares put back around the case's own. */
export function wholeText(result, turn) {
  const { start, end } = sharedText(result, turn);
  return start + result.messages[turn].own_text + end;
}

/** Where the values of the case's variables stand in a text, in order and without overlaps. */
function findValues(text, variables) {
  const values = Object.values(variables).map(asText);
  const ranges = [];
  for (const value of values.filter((each) => each.length >= SHORTEST_VALUE)) {
    const start = text.indexOf(value);
    if (start >= 0) ranges.push({ start, end: start + value.length });
  }
  ranges.sort((a, b) => a.start - b.start || b.end - a.end);

  const apart = [];
  for (const range of ranges) {
    if (range.start >= (apart.at(-1)?.end ?? 0)) apart.push(range);
  }
  return apart;
}

/** The stretches of a message that are the case's own words: its variables, or else all that is not shared. */
function ownRanges(result, turn) {
  const offset = sharedText(result, turn).start.length;
  const { own_text: ownText } = result.messages[turn];
  if (!ownText) return [];
  const values = findValues(ownText, result.variables ?? {});
  if (values.length === 0) return [{ start: offset, end: offset + ownText.length, isValue: false }];
  return values.map(({ start, end }) => ({ start: offset + start, end: offset + end, isValue: true }));
}

/** A long message shows the case's own words, and folds the prompt's text around them. */
function messageText(result, turn) {
  const text = wholeText(result, turn);
  if (text.length <= SHORT_MESSAGE) return text;
  const ranges = ownRanges(result, turn);
  if (ranges.length === 0) return gap(text, "that every case shares");

  const pieces = [];
  let position = 0;
  for (const [index, { start, end, isValue }] of ranges.entries()) {
    pieces.push(background(text.slice(position, start), { followsContent: index > 0, precedesContent: true }));
    pieces.push(isValue ? h("mark", text.slice(start, end)) : text.slice(start, end));
    position = end;
  }
  pieces.push(background(text.slice(position), { followsContent: true, precedesContent: false }));
  return pieces;
}

function toolCall({ name, arguments: values }) {
  return h("div.tool-call", h("small", "Calls "), h("code", name), codeBlock(asText(values)));
}

function message(result, turn) {
  const { role, tool_calls: calls = [] } = result.messages[turn];
  const text = clamped(h("p.text", messageText(result, turn)));
  return h("li.turn", h("span.role", role), h("div.stack", text, calls.map(toolCall)));
}

function documentItem({ name, path, media_type: mediaType, size, digest }, thumbnails) {
  const picture = thumbnails[digest]
    ? h("img", { src: thumbnails[digest], alt: `Thumbnail of ${name}` })
    : h("span.kind", mediaType.split("/").pop());
  return h("li", { title: path }, picture, h("div", h("b", name), h("small", fileSize(size))));
}

function variableTable(variables) {
  const columns = [
    { heading: "Name", cell: ([name]) => name },
    { heading: "Value", cell: ([, value]) => clamped(h("pre", asText(value))) },
  ];
  return h("div.fields", table(columns, Object.entries(variables)));
}

export function caseInput(result) {
  const { messages, documents, variables, run } = result;
  const parts = [];
  if (messages.length > 0) {
    parts.push(
      h(
        "ol.turns",
        messages.map((_, turn) => message(result, turn)),
      ),
    );
  }
  if (documents) {
    parts.push(
      h(
        "ul.documents",
        documents.map((each) => documentItem(each, run.thumbnails)),
      ),
    );
  }
  if (variables) {
    parts.push(messages.length > 0 ? fold("Variables", variableTable(variables)) : variableTable(variables));
  }
  return parts;
}
