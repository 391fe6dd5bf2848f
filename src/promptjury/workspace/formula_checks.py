"""Checking a suite's CEL and templates against what will be in scope, before any call."""

import re
from collections.abc import Sequence
from functools import cached_property

from promptjury.common.problems import Problem, Source, suggest
from promptjury.expressions import Expression, ExpressionError, check_types, compile_expression
from promptjury.workspace.findings import Findings
from promptjury.workspace.rendering import variables_of
from promptjury.workspace.shapes import Shape, answer_shapes, closed, field_shapes
from promptjury.workspace.suite import Case, Formula, Prompt, Suite

_SCOPES = {
    "the candidate's inputs": (),
    "`classification.expected`": (),
    "a judge's inputs": ("output", "input", "response"),
    "assertions": ("output", "input", "response", "judge"),
}
_GUARD = re.compile(r"has\(|\|\||&&|\?|\bin\b")


class FormulaChecks:
    def __init__(self, suite: Suite, findings: Findings) -> None:
        self.suite, self.findings = suite, findings
        self.aliases_used: set[str] = set()

    def run(self) -> None:
        suite = self.suite
        self._prompt(suite.prompt, "the candidate's inputs")
        for judge in suite.judges.values():
            self._prompt(judge, "a judge's inputs")
        if suite.classifier:
            self._formula(suite.classifier.expected, "`classification.expected`", suite.cases)
            self._formula(suite.classifier.predicted, "a judge's inputs", suite.cases)
        for spec in suite.assertions:
            if spec.formula:
                self._formula(spec.formula, "assertions", suite.cases)
        for case in suite.cases:
            for spec in case.assertions:
                if spec.formula:
                    self._formula(spec.formula, "assertions", [case])
        for alias in suite.judges.keys() - self.aliases_used:
            unused = Problem(
                f"no assertion reads the judge `{alias}`, so it never runs", f"Read judge.{alias} in one, or remove it."
            )
            self.findings.add("warning", unused, suite.judges[alias].source)

    @cached_property
    def _fields(self) -> dict[str, Shape]:
        return field_shapes(self.suite, self.suite.cases)

    @cached_property
    def _bindings(self) -> dict[str, Shape]:
        judges = closed(
            {alias: {"$id": alias, **(judge.output_schema or {})} for alias, judge in self.suite.judges.items()}
        )
        return answer_shapes(self.suite.prompt, self._fields) | {"judge": judges}

    def _prompt(self, prompt: Prompt, place: str) -> None:
        for name in dict.fromkeys(part.name for part in prompt.parts):
            parts = [part for part in prompt.parts if part.name == name]
            used = {variable for part in parts for variable in variables_of(part)}
            for part in parts:
                for variable, formula in (part.inputs or {}).items():
                    self._formula(formula, place, self.suite.cases)
                    if variable not in used:
                        hint = suggest(variable, used - set(part.inputs or ())) or "Remove it, or use it in the text."
                        self.findings.add(
                            "warning", Problem(f"`{name}` has no variable `{variable}`", hint), formula.source
                        )
                if part.inputs is not None:
                    known, hint = {*part.inputs, *prompt.vars}, "Add it to the file's `inputs`."
                elif self.suite.cases:
                    known, hint = {*self._names, *prompt.vars, "case", *_SCOPES[place]}, ""
                else:
                    continue
                for variable in sorted(variables_of(part) - known):
                    if part.inputs is not None or not re.search(
                        rf"\b{variable}\b\s*(\|\s*d(efault)?\b|is\s+(not\s+|un)?defined)", part.text
                    ):
                        message = (
                            f"the variable `{variable}` of `{name}` is not mapped"
                            if hint
                            else f"no case has the variable `{variable}`"
                        )
                        remedy = (
                            hint
                            or f"{suggest(variable, known - {'case', 'id', 'metadata'})} Or give it a value.".strip()
                        )
                        found = re.search(rf"[{{$%][^}}\n]*?\b({variable})\b", part.text)
                        self.findings.error(
                            message, remedy, _within(part.source, part.text, found.start(1) if found else 0)
                        )

    @cached_property
    def _names(self) -> set[str]:
        return {"id", "metadata", *self.suite.prompt.vars}.union(*(case.fields for case in self.suite.cases))

    def _formula(self, formula: Formula, place: str, cases: Sequence[Case]) -> None:
        try:
            expression = compile_expression(formula.text)
        except ExpressionError as error:
            self.findings.add("error", error, _within(formula.source, formula.text, error.offset))
            return
        self.aliases_used |= {path[1] for path in expression.paths if path[0] == "judge" and len(path) > 1}
        fields = self._fields if cases is self.suite.cases else field_shapes(self.suite, cases)
        if not cases:  # nothing is known of them yet
            fields = {name: {} for name in expression.names - self._bindings.keys()}
        scope = (
            fields | {name: self._bindings[name] for name in _SCOPES[place]} | {"case": closed(fields) if cases else {}}
        )
        typed = check_types(expression, scope)
        for finding in typed.findings:
            source, path = _within(formula.source, formula.text, finding.offset), finding.path
            if len(path) == 1 and path[0] in self._bindings and path[0] not in scope:
                hint = f"Here you can read {', '.join(f'`{name}`' for name in ('case', *_SCOPES[place]))}."
                self.findings.error(f"`{path[0]}` is not in scope in {place}", hint, source)
            elif path[:1] == ("judge",) and path[1:2] and path[1] not in self.suite.judges:
                self.findings.error(
                    f"there is no judge `{path[1]}`",
                    suggest(path[1], self.suite.judges) or "Declare it under `judges`.",
                    source,
                )
            else:
                shadowed = "input" in fields and "input" in expression.names and "input" in _SCOPES[place]
                hint = f"{finding.hint} The case's own `input` is `case.input`.".strip() if shadowed else finding.hint
                self.findings.add("note", Problem(finding.message, hint), source, stops_run=finding.certain)
        if place == "assertions" and typed.types and "boolean" not in typed.types:
            message = f"an assertion must give true or false, and this gives {' or '.join(sorted(typed.types))}"
            self.findings.add("note", Problem(message, "Compare it with something."), formula.source)
        if not typed.findings and not _GUARD.search(formula.text) and place != "the candidate's inputs":
            self._every_case_has_fields(expression, cases, set(_SCOPES[place]))

    def _every_case_has_fields(self, expression: Expression, cases: Sequence[Case], bindings: set[str]) -> None:
        read = {path[path[0] == "case"] for path in expression.paths if path[0] not in bindings and path != ("case",)}
        for name in sorted(read - {"id", "metadata", *self.suite.prompt.vars}):
            for case in cases:
                if name not in case.fields:
                    lack = Problem(
                        f"this case has no `{name}`, which `{expression.source}` reads",
                        f"Add it, or guard it with has(case.{name}).",
                    )
                    self.findings.add("note", lack, case.source)


def _within(start: Source, text: str, offset: int) -> Source:
    """The place of a character in a text that starts at `start`."""
    lines = text.count("\n", 0, offset)
    return Source(
        start.file, start.line + lines, offset - text.rfind("\n", 0, offset) if lines else start.column + offset
    )
