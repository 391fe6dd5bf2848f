// The control for one property of a JSON Schema. `read` gives its value, or undefined, or throws what is wrong.
import { h } from "report/ui/dom.js";
import { asText } from "report/ui/format.js";
import { isTree, parseJson } from "report/ui/json.js";

/** The forms that a property may take, with references followed and null left out. */
function formsOf(property, schema) {
  if (property.$ref) return formsOf(schema.$defs[property.$ref.split("/").pop()], schema);
  const alternatives = property.anyOf ?? property.oneOf;
  if (alternatives) return alternatives.flatMap((each) => formsOf(each, schema));
  return property.type === "null" ? [] : [property];
}

function jsonType(value) {
  if (Array.isArray(value)) return "array";
  if (isTree(value)) return "object";
  return JSON.isRawJSON?.(value) ? "number" : typeof value;
}

function hasType(form, type) {
  return !form.type || form.type.replace("integer", "number") === type;
}

function fits(value, form) {
  if (form.enum) return form.enum.includes(value);
  if (value < form.minimum || value > form.maximum) return false;
  return hasType(form, jsonType(value));
}

function describe(form) {
  if (form.enum) return form.enum.map((value) => `\`${value}\``).join(" or ");
  return form.minimum == null ? `a JSON ${form.type}` : `a number from ${form.minimum}`;
}

/** A value of any type is typed as JSON. Where a string is allowed, other text is taken as one. */
function readJson(text, forms) {
  let readings;
  try {
    readings = [parseJson(text), text];
  } catch (error) {
    if (/^\s*[{[]/.test(text)) throw new Error(`is not valid JSON (${error.message})`);
    readings = [text];
  }
  const fitting = readings.filter((value) => forms.some((form) => fits(value, form)));
  if (fitting.length === 0) throw new Error(`must be ${forms.map(describe).join(" or ")}`);
  return fitting[0];
}

/** Python writes flags and named groups in its own way, so those are taken out before the browser checks it. */
function readPattern(text) {
  const portable = text
    .replace(/^\(\?[a-z]+\)/, "")
    .replaceAll("(?P<", "(?<")
    .replace(/\(\?(P=|>)/g, "(?:")
    .replace(/([*+?}])\+/g, "$1");
  try {
    new RegExp(portable);
  } catch {
    throw new Error("is not a valid regular expression");
  }
  return text;
}

function textControl(element, parse) {
  function read() {
    if (!element.validity.valid) throw new Error(`is wrong: ${element.validationMessage}`);
    return element.value === "" ? undefined : parse(element.value);
  }
  return { element, read };
}

function checkbox(byDefault) {
  const element = h("input", { type: "checkbox", checked: byDefault });
  return { element, read: () => (element.checked === byDefault ? undefined : element.checked) };
}

function numberControl(forms, placeholder) {
  const [{ minimum, maximum, exclusiveMinimum }] = forms;
  const step = forms.every((form) => form.type === "integer") ? 1 : "any";
  const element = h("input", { type: "number", step, min: minimum, max: maximum, placeholder });
  return textControl(element, (text) => {
    if (Number(text) <= exclusiveMinimum) throw new Error(`must be more than ${exclusiveMinimum}`);
    return Number(text);
  });
}

export function controlFor(property, schema) {
  const forms = formsOf(property, schema);
  const isOnly = (...types) => forms.every((form) => types.includes(form.type));
  const placeholder = property.default == null ? null : `default: ${asText(property.default)}`;

  if (forms.every((form) => form.enum)) {
    const options = ["", ...forms.flatMap((form) => form.enum)].map((value) => h("option", value));
    return textControl(h("select", options), String);
  }
  if (isOnly("boolean")) return checkbox(property.default === true);
  if (isOnly("number", "integer")) return numberControl(forms, placeholder);
  if (forms.every((form) => form.items?.type === "string")) {
    const lines = h("textarea", { rows: 2, placeholder: "one on each line" });
    return textControl(lines, (text) => text.split("\n").filter(Boolean));
  }

  const textarea = h("textarea", { rows: 1, placeholder, spellcheck: "false" });
  if ([property, ...forms].some((form) => form.format === "regex")) return textControl(textarea, readPattern);
  if (isOnly("string")) return textControl(textarea, String);
  return textControl(textarea, (text) => readJson(text, forms));
}
