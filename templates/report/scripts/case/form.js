// A form field for each property of a JSON Schema.
import { h } from "../ui/dom.js";
import { parse } from "../ui/json.js";

/** The forms that a property may take, with references followed and null left out. */
function variants(property, root) {
  if (property.$ref) return variants(root.$defs[property.$ref.split("/").pop()], root);
  return (property.anyOf ?? property.oneOf)?.flatMap((each) => variants(each, root)) ?? (property.type === "null" ? [] : [property]);
}

/** A value of any type is typed as JSON; what is not JSON is a string, where a string will do. */
function readJson(text, allowsText) {
  try {
    return parse(text);
  } catch (error) {
    if (allowsText && !/^\s*[{[]/.test(text)) return text;
    throw new Error(`is not valid JSON (${error.message})`);
  }
}

function control(forms, fallback) {
  const types = new Set(forms.map(({ type }) => type));
  const only = (...some) => [...types].every((type) => some.includes(type));
  const placeholder = fallback == null ? null : `default: ${typeof fallback === "string" ? fallback : JSON.stringify(fallback)}`;
  if (forms.every((form) => form.enum)) {
    const options = ["", ...forms.flatMap((form) => form.enum)].map((value) => h("option", value));
    return { element: h("select", options), read: String };
  }
  if (only("boolean")) return { element: h("input", { type: "checkbox", checked: fallback === true }) };
  if (only("number", "integer")) {
    const [{ minimum: min, maximum: max }] = forms;
    return { element: h("input", { type: "number", step: only("integer") ? 1 : "any", min, max, placeholder }), read: Number };
  }
  if (forms.every((form) => form.items?.type === "string")) {
    return { element: h("textarea", { rows: 2, placeholder: "one on each line" }), read: (text) => text.split("\n").filter(Boolean) };
  }
  const element = h("textarea", { rows: 1, placeholder, spellcheck: "false" });
  return { element, read: only("string") ? String : (text) => readJson(text, types.has("string") || types.has(undefined)) };
}

/** `value()` is undefined for a field left at its default, and throws for one that is wrong. */
export function formFields(schema) {
  const shown = Object.entries(schema.properties).filter(([name]) => name !== "type" && name !== "kind");
  const rank = (name) => (schema.required?.includes(name) ? 0 : ["label", "negate"].includes(name) ? 2 : 1);
  return shown.toSorted(([a], [b]) => rank(a) - rank(b)).map(([name, property]) => {
    const required = rank(name) === 0;
    const { element, read } = control(variants(property, schema), property.default);
    element.name = name;
    function value() {
      if (!read) return element.checked === Boolean(property.default) ? undefined : element.checked;
      if (!element.validity.valid) throw new Error(`is wrong: ${element.validationMessage}`);
      if (element.value === "" && required) throw new Error("is required");
      return element.value === "" ? undefined : read(element.value);
    }
    const title = h("span", h("b", name), required && h("small", " required"));
    const help = property.description && h("small", property.description.split("`").map((part, at) => (at % 2 ? h("code", part) : part)));
    return { name, element, value, label: h("label.field", title, element, help) };
  });
}
