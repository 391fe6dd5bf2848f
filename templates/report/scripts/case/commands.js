// The commands that act on a case. Python gives each command's words, and the case's id is added here.
import { section } from "report/case/section.js";
import { h } from "report/ui/dom.js";
import { shellQuote } from "report/ui/format.js";
import { copyButton } from "report/ui/widgets.js";

const CASE_PLACEHOLDER = "{case}";
const REASON_PLACEHOLDER = "...";

function commandLine(words, values) {
  return words.map((word) => shellQuote(values.get(word) ?? word)).join(" ");
}

export function rerunSection(result) {
  const command = commandLine(result.run.rerun_words, new Map([[CASE_PLACEHOLDER, result.id]]));
  const buttons = [
    copyButton("Copy link", () => location.href),
    copyButton("Copy command", () => command, { "data-key": "c" }),
  ];
  return section("Run it again", buttons, h("pre.code.command", command));
}

export function acceptSection(result) {
  const label = "Why may this case fail for now?";
  const reason = h("input", { type: "text", "aria-label": label, placeholder: label, oninput: write });
  const command = h("pre.code.command.accept");
  const copy = copyButton("Copy accept command", () => command.textContent);

  function write() {
    const text = reason.value.trim();
    const values = new Map([
      [CASE_PLACEHOLDER, result.id],
      [REASON_PLACEHOLDER, text || REASON_PLACEHOLDER],
    ]);
    command.textContent = commandLine(result.run.accept_words, values);
    copy.disabled = text === "";
  }

  write();
  const help = h("small", "A known failure still runs and is shown, but it counts toward no check.");
  return section("Accept it as a known failure", copy, help, reason, command);
}
