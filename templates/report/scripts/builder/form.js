// A form for one type of assertion, made from its JSON Schema.
import { controlFor } from "report/builder/controls.js";
import { h } from "report/ui/dom.js";
import { asText } from "report/ui/format.js";
import { indented } from "report/ui/json.js";
import { withCode } from "report/ui/widgets.js";

// Every assertion has these keys, so they come after the type's own.
const COMMON_KEYS = ["label", "negate", "weight", "turn", "transform"];

class Field {
  #control;
  // A text area changes line ends, so a value that was filled in is kept as it is until the reader edits it.
  #filled;

  constructor(name, schema) {
    const property = schema.properties[name];
    this.name = name;
    this.isRequired = schema.required?.includes(name) ?? false;
    this.#control = controlFor(property, schema);
    this.element = this.#control.element;
    this.element.name = name;
    this.element.addEventListener("input", () => {
      this.#filled = undefined;
    });

    const title = h("span", h("b", name), this.isRequired && h("small", " required"));
    const help = property.description && h("small", withCode(property.description));
    this.label = h("label.field", title, this.element, help);
  }

  fill(value) {
    this.#filled = value;
    this.element.value = indented(asText(value));
  }

  read() {
    const value = this.#filled === undefined ? this.#control.read() : this.#filled;
    if (value === undefined && this.isRequired) throw new Error("is required");
    return value;
  }
}

function place(field) {
  if (field.isRequired) return 0;
  return COMMON_KEYS.includes(field.name) ? 2 : 1;
}

/** What is wrong where the schema asks for one of several keys. */
function choiceProblems(schema, values) {
  const choices = (schema.oneOf ?? schema.anyOf ?? []).filter((choice) => choice.required);
  if (choices.length === 0) return [];
  const made = choices.filter((choice) => choice.required.every((name) => name in values));
  const names = choices.map((choice) => `\`${choice.required.join("` and `")}\``).join(", ");
  if (made.length === 0) return [`Fill in one of ${names}`];
  return schema.oneOf && made.length > 1 ? [`Fill in only one of ${names}`] : [];
}

export class Form {
  constructor(schema) {
    const names = Object.keys(schema.properties).filter((name) => name !== "type" && name !== "kind");
    this.schema = schema;
    this.fields = names.map((name) => new Field(name, schema)).sort((a, b) => place(a) - place(b));
  }

  fill(values) {
    for (const field of this.fields) {
      if (field.name in values) field.fill(values[field.name]);
    }
  }

  /** The `values` that differ from their defaults, and the `problems` that keep them from being an assertion. */
  read() {
    const values = {};
    const problems = [];
    for (const field of this.fields) {
      try {
        const value = field.read();
        if (value !== undefined) values[field.name] = value;
      } catch (error) {
        problems.push(`\`${field.name}\` ${error.message}`);
      }
    }
    return { values, problems: problems.length > 0 ? problems : choiceProblems(this.schema, values) };
  }
}
