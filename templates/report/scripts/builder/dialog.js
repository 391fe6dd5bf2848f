// The assertion builder: a form beside the text to paste into the case's file.
import { Form } from "report/builder/form.js";
import { SYNTAXES, syntaxOf } from "report/builder/snippets.js";
import { suggestions } from "report/builder/suggestions.js";
import { fill, h } from "report/ui/dom.js";
import { indented } from "report/ui/json.js";
import { copyButton, menu, openDialog, withCode } from "report/ui/widgets.js";

const FIRST_TYPE = "contains";
// These are written as `kind:`, and all others as `type:`.
const KINDS = ["expression", "schema"];
// The page cannot tell whether the suite has an output schema to fall back on.
const STRICTER = { schema: { required: ["schema"] } };

function namesMenu(label, names, current, choose) {
  const options = names.map((name) => [name, name]);
  return menu(label, options, current, choose);
}

export function openBuilder(schemas, result, attempt) {
  let type = FIRST_TYPE;
  let syntax = syntaxOf(result.source.file);
  let form;

  const fields = h("div.stack", { oninput: write });
  const help = h("small");
  const snippet = h("pre.code.snippet");
  const problemList = h("div.problem", { role: "status" });
  const copy = copyButton("Copy", () => snippet.textContent, { class: "primary" });

  function write() {
    const { values, problems } = form.read();
    const typeKey = KINDS.includes(type) ? "kind" : "type";
    snippet.textContent = syntax.write({ [typeKey]: type, ...values });
    fill(help, withCode(syntax.help));
    fill(
      problemList,
      problems.map((problem) => h("p", withCode(problem))),
    );
    copy.disabled = problems.length > 0;
  }

  function suggestionButton({ title, values }) {
    function onclick() {
      form.fill(values);
      write();
    }
    return h("button.chip.bare", { onclick }, title);
  }

  function chooseType(chosen) {
    type = chosen;
    form = new Form({ ...schemas[type], ...STRICTER[type] });
    const offers = suggestions(type, result, attempt).map(suggestionButton);
    fill(
      fields,
      h("small", withCode(schemas[type].description ?? "")),
      offers.length > 0 && h("div.row", h("small", "Fill from"), offers),
      form.fields.map((field) => field.label),
    );
    write();
  }

  function chooseSyntax(name) {
    syntax = SYNTAXES.find((each) => each.name === name);
    write();
  }

  const syntaxNames = SYNTAXES.map(({ name }) => name);
  const left = h("div.stack", namesMenu("Type", Object.keys(schemas), type, chooseType), fields);
  const right = h(
    "div.stack",
    h("div.row", h("h3", result.source.file), namesMenu("Syntax", syntaxNames, syntax.name, chooseSyntax), copy),
    help,
    snippet,
    problemList,
    h("small", withCode("The page checks only the keys. `promptjury validate` checks expressions and models too.")),
    attempt.output && [h("h3", "The case's output"), h("pre.code.sample", { tabindex: 0 }, indented(attempt.output))],
  );
  chooseType(type);
  openDialog("Build an assertion", h("div.builder", left, right));
  form.fields[0].element.focus();
}
