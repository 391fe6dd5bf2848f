"""Checking that each variable of a prompt's text gets a value, and that each mapped input is used."""

import re
from collections.abc import Collection, Iterable

from promptjury.common.problems import Problem, Severity, suggest
from promptjury.model.suite import RESERVED_FIELDS, Case, MessageTemplate, Prompt
from promptjury.project.findings import Findings
from promptjury.targets.rendering import variables_of

_BLANK = re.compile(r"\$\{?(\w+)\}?|(?<!\{)\{(\w+)\}")
_BRANCH = re.compile(r"\{%[-+]?\s*(if|for)\b|\{\{[^}]*\bif\b")


def check_variables(
    prompt: Prompt, findings: Findings, fields: Collection[str] | None, callers: Iterable[Case] = ()
) -> None:
    """`fields` is what an unmapped text can read, if that is known. Each of `callers` must have what it reads."""
    for part in prompt.parts:
        if part.inputs is not None:
            _unused(prompt, part, findings)
        elif fields is None:
            continue
        elif part.syntax == "jinja" and not variables_of(part):
            _other_syntax(prompt, part, findings, fields)
        for variable in sorted(variables_of(part) - {*prompt.vars, *(part.inputs or ())}):
            if re.search(rf"\b{variable}\b\s*(\|\s*d(efault)?\b|is\s+(not\s+|un)?defined)", part.text):
                continue
            use = re.search(rf"[{{$%][^}}]*?\b({variable})\b", part.text)
            certain = not (use and part.syntax == "jinja" and _BRANCH.search(part.text, 0, use.end()))
            if part.inputs is not None:
                hint = f"Add it to the `inputs` of `{part.name}`, as in `{variable}: case.{variable}`."
                lack = Problem(f"the variable `{variable}` of `{part.name}` is not mapped", hint)
            elif variable not in (fields or ()):
                near = suggest(variable, {*(fields or ()), *prompt.vars} - {"case", "id", "metadata"})
                hint = f"{near} Or give the cases that field." if near else "Give the cases that field."
                lack = Problem(f"no case has the variable `{variable}`", hint)
            else:
                _lacking_in(callers if certain else (), variable, findings)
                continue
            source = findings.within(part.source, part.text, use.start(1) if use else 0)
            findings.add("error" if certain else "warning", lack, source)


def _other_syntax(prompt: Prompt, part: MessageTemplate, findings: Findings, fields: Collection[str]) -> None:
    """Production's prompt, read in the wrong syntax, would be sent with its blanks unfilled."""
    names = {*fields} - RESERVED_FIELDS - {"case"}
    if blank := next((each for each in _BLANK.finditer(part.text) if (each[1] or each[2]) in names), None):
        hint = f"Add `syntax: {'dollar' if blank[1] else 'format'}`; or `syntax: none`, if it is meant so."
        cases_differ = "messages" in fields or "documents" in fields or any(map(variables_of, prompt.parts))
        severity: Severity = "warning" if cases_differ else "error"
        source = findings.within(part.source, part.text, blank.start())
        findings.add(severity, Problem(f"`{blank[0]}` would be sent as it stands", hint), source)


def _unused(prompt: Prompt, part: MessageTemplate, findings: Findings) -> None:
    """The messages of one file share its inputs."""
    used = {variable for each in prompt.parts if each.inputs is part.inputs for variable in variables_of(each)}
    for variable, formula in (part.inputs or {}).items():
        if variable not in used:
            hint = suggest(variable, used - {*(part.inputs or ())}) or "Use it in the text, or remove it."
            findings.add("warning", Problem(f"`{part.name}` has no variable `{variable}`", hint), formula.source)


def _lacking_in(cases: Iterable[Case], variable: str, findings: Findings) -> None:
    if variable in ("case", "id", "metadata", "output", "input", "response"):
        return
    for case in cases:
        if variable not in case.fields:
            hint = "Add it, or give the variable a fallback with `| default(...)`."
            findings.add("note", Problem(f"this case has no `{variable}`, which a judge reads", hint), case.source)
