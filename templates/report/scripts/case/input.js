// What a case sent: its conversation and documents.
import { h } from "../ui/dom.js";
import { asText, clip, size } from "../ui/format.js";
import { code } from "../ui/json.js";
import { fold, table } from "../ui/widgets.js";

const LONG_TURN = 700;
const LONG_SYSTEM_TURN = 160;

export const toolCalls = (calls = []) =>
  calls.map((call) => h("div.tool-call", h("small", "Calls "), h("code", call.name), code(asText(call.arguments))));

export const fields = (values) =>
  h("div.fields", table(["Name", "Value"], Object.entries(values).map(([name, value]) => [name, h("pre", asText(value))])));

function documents(attached, thumbnails) {
  const figure = ({ name, path, media_type, size: bytes, digest }) =>
    h(
      "li",
      { title: path },
      thumbnails[digest] ? h("img", { src: thumbnails[digest], alt: `Thumbnail of ${name}` }) : h("span.kind", media_type.split("/").pop()),
      h("div", h("b", name), h("small", size(bytes))),
    );
  return attached.length > 0 && h("ul.documents", attached.map(figure));
}

function turn({ role, content, documents: attached = [], tool_calls }, thumbnails) {
  const long = content.length > (role === "system" ? LONG_SYSTEM_TURN : LONG_TURN);
  const text = h("p.text", content);
  const body = long ? fold([h("span.closed", clip(content, 200)), h("span.opened", "Fold")], text) : text;
  return h("li.turn", h("span.role", role), h("div.stack", body, toolCalls(tool_calls), documents(attached, thumbnails)));
}

export function input({ messages, documents: attached, variables }, thumbnails) {
  const sent = new Set(messages.flatMap((message) => message.documents ?? []).map(({ digest }) => digest));
  const hasVariables = Object.keys(variables).length > 0;
  return [
    messages.length > 0 && h("ol.turns", messages.map((message) => turn(message, thumbnails))),
    documents(attached.filter(({ digest }) => !sent.has(digest)), thumbnails),
    hasVariables && (messages.length ? fold("Variables", fields(variables)) : fields(variables)),
  ];
}
