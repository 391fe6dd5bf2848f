// The assertion builder: a form made from a metric's schema, and the YAML or JSON to paste into the suite.
import { fill, h } from "../ui/dom.js";
import { findJson, indented } from "../ui/json.js";
import { copyButton, openDialog, select } from "../ui/widgets.js";
import { formFields } from "./form.js";

const KINDS = ["expression", "schema"]; // written as `kind:`, where the rest are `type:`
const PLAIN = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z_][\w./-]*$/i;
const NOT_FOR_YAML = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

const isTree = (value) => value && typeof value === "object" && !JSON.isRawJSON?.(value);

function yamlValue(value) {
  if (Array.isArray(value)) return `[${value.map(yamlValue).join(", ")}]`;
  if (isTree(value)) return `{${yamlPairs(value).join(", ")}}`;
  if (typeof value === "string" && PLAIN.test(value)) return value;
  return JSON.stringify(value).replace(NOT_FOR_YAML, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
const yamlPairs = (object) => Object.entries(object).map(([key, value]) => `${yamlValue(key)}: ${yamlValue(value)}`);

const WRITERS = {
  YAML: (assertion) => `- ${yamlPairs(assertion).join("\n  ")}\n`,
  JSON: (assertion) => `${JSON.stringify(assertion, null, 2)}\n`,
};

const leaves = (value, path = []) =>
  isTree(value) ? Object.entries(value).flatMap(([key, item]) => leaves(item, [...path, key])) : [[path.join("."), value]];

/** Ways to fill the form from the case's output: a name, and the text of each field. */
function suggestions(type, output) {
  const json = findJson(output);
  if (type === "json_field" && json) {
    return leaves(json.value).slice(0, 12).map(([field, value]) => [field, { field, expected: JSON.stringify(value) }]);
  }
  if (type === "json_deep_compare" && json) return [["this output", { expected: indented(json.body) }]];
  return type === "exact_match" && output ? [["this output", { value: output }]] : [];
}

export function openBuilder(schemas, output) {
  const types = Object.keys(schemas);
  let [type, syntax, fields] = [types.includes("contains") ? "contains" : types[0], "YAML", []];
  const [form, preview, problems] = [h("div.stack", { oninput: write }), h("pre.code.snippet"), h("div.problem", { role: "status" })];
  const copy = copyButton("Copy", () => preview.textContent, { class: "primary" });

  function write() {
    const assertion = { [KINDS.includes(type) ? "kind" : "type"]: type };
    const wrong = [];
    for (const { name, value } of fields) {
      try {
        if (value() !== undefined) assertion[name] = value();
      } catch (error) {
        wrong.push(h("p", h("code", name), ` ${error.message}`));
      }
    }
    preview.textContent = WRITERS[syntax](assertion);
    fill(problems, wrong);
    copy.disabled = wrong.length > 0;
  }

  function choose(chosen) {
    type = chosen;
    fields = formFields(schemas[type]);
    const offers = suggestions(type, output).map(([title, texts]) => {
      function onclick() {
        for (const { name, element } of fields) if (name in texts) element.value = texts[name];
        write();
      }
      return h("button.chip.bare", { onclick }, title);
    });
    fill(form, h("small", schemas[type].description), offers.length > 0 && h("div.row", h("small", "Fill from"), offers), fields.map(({ label }) => label));
    write();
  }

  const pairs = (names) => names.map((name) => [name, name]);
  const syntaxMenu = select("Syntax", pairs(Object.keys(WRITERS)), syntax, (chosen) => write((syntax = chosen)));
  const result = h(
    "div.stack",
    h("div.row", h("h3", "Paste under the case's ", h("code", "assertions")), syntaxMenu, copy),
    preview,
    problems,
    output && [h("h3", "The case's output"), h("pre.code.sample", { tabindex: 0 }, indented(output))],
  );
  choose(type);
  openDialog("Build an assertion", h("div.builder", h("div.stack", select("Type", pairs(types), type, choose), form), result));
  fields[0].element.focus();
}
