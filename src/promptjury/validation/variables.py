"""Checks that each variable of a template gets a value, and that each mapped input is used."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from promptjury.common.problems import Problem, Severity, Source, near, suggest
from promptjury.grading.bindings import ANSWER
from promptjury.loading.fields import uses_in
from promptjury.loading.prompt_parts import source_of_line
from promptjury.model.messages import Tool
from promptjury.model.suite import RESERVED_FIELDS, Case, MessageTemplate, Prompt, Suite
from promptjury.project.findings import Findings
from promptjury.targets.rendering import templates_of, variables_of
from promptjury.templating import Use

ALWAYS_KNOWN = frozenset({"case", "id", "metadata"})

_OTHER_SYNTAX = re.compile(r"\$\{?(?P<dollar>\w+)\}?|(?<!\{)\{(?P<format>\w+)\}")
"""A variable in another syntax. Each group is named for its syntax."""


def known_names(suite: Suite) -> set[str] | None:
    """The names that a template can read. They are unknown while the suite has no cases."""
    if not suite.cases:
        return None
    return {*ALWAYS_KNOWN, *suite.prompt.vars}.union(*(case.fields for case in suite.cases))


def no_case_has(variable: str, names: set[str]) -> Problem:
    if "vars" in names:
        hint = "If it is under `vars`, as promptfoo has it, unindent it: a case's own keys are its variables."
    elif similar := suggest(variable, names - ALWAYS_KNOWN):
        hint = f"{similar} Or give the cases that field."
    else:
        hint = "Give the cases that field."
    return Problem(f"no case has the variable `{variable}`", hint)


def check_candidate_variables(suite: Suite, findings: Findings, names: set[str] | None) -> None:
    prompt = suite.prompt
    _check_prompt(prompt, findings, names, ())
    if names is None:
        return
    if prompt.tools_field and prompt.tools_field not in names - prompt.vars.keys():
        findings.add("error", no_case_has(prompt.tools_field, names - prompt.vars.keys()), prompt.source)
    for tool in prompt.tools:
        if handler := prompt.handlers.get(tool.name):
            _check_returns(tool, list(uses_in(handler.returns)), findings, names, prompt.handler_sources[tool.name])
    if suite.conversation and suite.conversation.user:
        for use in uses_in(suite.conversation.user.goal):
            if _is_required(use) and use.path[0] not in names:
                findings.add("error", no_case_has(str(use.path[0]), names), suite.conversation.source)


def check_judge_variables(
    suite: Suite, findings: Findings, names: set[str] | None, judged: Mapping[str, Sequence[Case]]
) -> None:
    """`judged` has, for each judge, the cases that are certain to call it."""
    shared = suite.prompt.vars
    visible = None if names is None else {*names, *ANSWER, "input"}
    for alias, judge in suite.judges.items():
        if any(part.inputs is None for part in judge.parts):  # such a text reads the candidate's vars too
            for name in sorted(judge.vars.keys() & shared.keys()):
                if judge.vars[name] != shared[name]:
                    message = f"the candidate's var `{name}` would take the place of this judge's"
                    findings.error(message, "Rename one.", judge.source)
            judge = replace(judge, vars=shared | judge.vars)
        _check_prompt(judge, findings, visible, judged.get(alias, ()))


def _check_prompt(prompt: Prompt, findings: Findings, names: set[str] | None, callers: Sequence[Case]) -> None:
    """`callers` are the cases that must each have every field that the prompt is certain to read."""
    for part in prompt.parts:
        if part.inputs is not None:
            _check_mapped(prompt, part, findings)
        elif names is not None:
            _check_syntax(prompt, part, findings, names)
            for variable, use in _variables_without_a_value(prompt, part):
                if variable not in names:
                    _report(no_case_has(variable, names | prompt.vars.keys()), part, use, findings)
                elif not use.conditional:
                    _check_each_case_has(variable, callers, findings)


def _variables_without_a_value(prompt: Prompt, part: MessageTemplate) -> Iterator[tuple[str, Use]]:
    """Each variable that neither `vars`, `inputs` nor a fallback fills, with its use that is most certain to matter."""
    uses = [use for template in templates_of(part) for use in template.uses]
    for variable in sorted(variables_of(part) - {*prompt.vars, *(part.inputs or ())}):
        own = [use for use in uses if use.path[0] == variable]
        if own and not any(use.has_fallback for use in own):
            yield variable, min(own, key=lambda use: (use.conditional, use.line))


def _report(problem: Problem, part: MessageTemplate, use: Use, findings: Findings) -> None:
    source = source_of_line(findings, part, use.line, str(use.path[0]))
    findings.add("warning" if use.conditional else "error", problem, source)


def _check_mapped(prompt: Prompt, part: MessageTemplate, findings: Findings) -> None:
    inputs = part.inputs or {}
    for variable, use in _variables_without_a_value(prompt, part):
        hint = f"Add it to the `inputs` of `{part.name}`, as in `{variable}: case.{variable}`."
        _report(Problem(f"the variable `{variable}` of `{part.name}` is not mapped", hint), part, use, findings)
    turns_of_one_file = [each for each in prompt.parts if each.inputs is part.inputs]
    used = {str(use.path[0]) for each in turns_of_one_file for template in templates_of(each) for use in template.uses}
    for variable, expression in inputs.items():
        if variable not in used:
            hint = suggest(variable, used - inputs.keys()) or "Use it in the text, or remove it."
            findings.warning(f"`{part.name}` has no variable `{variable}`", hint, expression.source)


def _check_syntax(prompt: Prompt, part: MessageTemplate, findings: Findings, names: set[str]) -> None:
    """Production's prompt, read in the wrong syntax, would be sent with its placeholders unfilled."""
    if part.syntax != "jinja" or variables_of(part):
        return
    fields = names - RESERVED_FIELDS - {"case"}
    for placeholder in _OTHER_SYNTAX.finditer(part.text):
        syntax = str(placeholder.lastgroup)
        if placeholder[syntax] in fields:
            cases_differ = "messages" in names or "documents" in names or any(map(variables_of, prompt.parts))
            severity: Severity = "warning" if cases_differ else "error"
            hint = f"Add `syntax: {syntax}` to fill it in, or `syntax: none` if it is meant to stay."
            problem = Problem(f"`{placeholder[0]}` would be sent as it stands", hint)
            findings.add(severity, problem, findings.within(part.source, part.text, placeholder.start()))
            return


def _check_each_case_has(variable: str, cases: Sequence[Case], findings: Findings) -> None:
    if variable in {*ALWAYS_KNOWN, *ANSWER, "input"}:
        return
    hint = "Add it, or give the variable a fallback with `| default(...)`."
    problem = Problem(f"this case has no `{variable}`, which a judge reads", hint)
    for case in cases:
        if variable not in case.fields:
            findings.add("note", problem, case.source)


def _check_returns(tool: Tool, uses: list[Use], findings: Findings, names: set[str], source: Source) -> None:
    """A field need not be in every case, because not every case will call the tool."""
    declared = (tool.parameters or {}).get("properties")
    for use in filter(_is_required, uses):
        variable, *steps = map(str, use.path)
        if variable != "arguments" and variable not in names:
            problem = no_case_has(variable, names)
            hint = f"For one of the call's arguments, write {{{{arguments.{variable}}}}}."
            is_an_argument = isinstance(declared, dict) and variable in declared
            message = f"{problem.message}, which the tool `{tool.name}` returns"
            findings.error(message, hint if is_an_argument else problem.hint, source)
        elif variable == "arguments" and steps and isinstance(declared, dict) and steps[0] not in declared:
            hint = near(steps[0], declared) or "Add it to the tool's `parameters`."
            findings.error(f"the tool `{tool.name}` returns the argument `{steps[0]}`, which it lacks", hint, source)


def _is_required(use: Use) -> bool:
    return not use.conditional and not use.has_fallback
