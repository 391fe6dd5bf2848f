"""Checking a suite's CEL against what will be in scope, before any call."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from promptjury.cel import ExpressionError, Finding, Program, Typed, check_types, compile_expression
from promptjury.common.problems import Problem, suggest
from promptjury.model.suite import Case, Expression, Prompt, Suite
from promptjury.project.findings import Findings
from promptjury.validation.shapes import Shape, answer_shapes, closed, field_shapes

_ANSWER = ("output", "input", "response")
_BINDINGS = (*_ANSWER, "judge")
_SCOPES = {
    "the candidate's inputs": (),
    "`classification.expected`": (),
    "`classification.predicted`": _ANSWER,
    "a judge's inputs": _ANSWER,
    "assertions": _BINDINGS,
}
_SEARCHED = re.compile(r"\.(?:contains|startsWith|endsWith|matches)\(\s*(?:case\.)?(\w+)(?:\.\w+\(\))*\s*\)")
_GUARD = re.compile(r"has\(|\|\||&&|\?|\bin\s+case\b(?![.\[])|\.(all|exists|exists_one|filter|map)\(")
"""With one of these, evaluation may not reach all that an expression names."""


class FormulaChecks:
    def __init__(self, suite: Suite, findings: Findings, unread: Collection[str]) -> None:
        self.suite, self.findings, self.unread = suite, findings, unread
        self.judged: dict[str, list[Case]] = defaultdict(list)
        """For each judge that an assertion reads, the cases that are certain to call it."""
        self._mapped: dict[Expression, Shape] = {}

    def candidate(self) -> None:
        for formula in _inputs(self.suite.prompt):
            if (checked := self._check(formula, "the candidate's inputs")) and checked[1].types:
                self._mapped[formula] = {"type": sorted(checked[1].types)}

    def grading(self) -> None:
        """After `candidate`, which finds the types of `input`."""
        suite = self.suite
        for spec in suite.assertions:
            self._assertion(spec.formula, None)
        for case in suite.cases:
            for spec in case.assertions:
                self._assertion(spec.formula, case)
        for alias, judge in suite.judges.items():
            for formula in _inputs(judge):
                if (checked := self._check(formula, "a judge's inputs")) and not _GUARD.search(formula.text):
                    self._every_case_has_fields(checked[0], self.judged.get(alias, ()))
            if alias not in self.judged and not {"assertions", "cases"} & {*self.unread}:
                hint = f"Read judge.{alias} in one, or remove it."
                unused = Problem(f"no assertion reads the judge `{alias}`, so it never runs", hint)
                self.findings.add("warning", unused, judge.source)
        if suite.classifier:
            self._check(suite.classifier.expected, "`classification.expected`")
            self._check(suite.classifier.predicted, "`classification.predicted`")

    def _assertion(self, formula: Expression | None, owner: Case | None) -> None:
        if not formula:
            return
        checked, cases = self._check(formula, "assertions", owner), [owner] if owner else self.suite.cases
        if not checked:  # it may well be meant to read any of them
            self.judged.update(
                {alias: [] for alias in self.suite.judges.keys() - self.judged if "judge" in formula.text}
            )
            return
        (expression, typed), certain = checked, not _GUARD.search(formula.text)
        for path in expression.paths:
            for alias in (path[1:2] or self.suite.judges) if path[0] == "judge" else ():
                self.judged[alias] += cases if certain and path[1:] else ()
        if typed.types and "boolean" not in typed.types:
            message = f"an assertion must give true or false, and this gives {' or '.join(sorted(typed.types))}"
            self.findings.add("note", Problem(message, "Compare it with something."), formula.source)
        if certain:
            self._every_case_has_fields(expression, cases)
            for name in _SEARCHED.findall(formula.text):
                for case in (case for case in cases if case.fields.get(name) == ""):
                    message = f"`{name}` is empty, so `{formula.text}` says nothing about the output"
                    self.findings.error(message, "Give it some text.", case.source)

    @cached_property
    def _fields(self) -> dict[str, Shape]:
        return field_shapes(self.suite, self.suite.cases)

    @cached_property
    def _bindings(self) -> dict[str, Shape]:
        judges = {alias: {"$id": alias, **(judge.output_schema or {})} for alias, judge in self.suite.judges.items()}
        shapes = answer_shapes(self.suite.prompt, self._fields, self._mapped) | {"judge": closed(judges)}
        return shapes | {name: {} for name, key in (("input", "text"), ("judge", "judges")) if key in self.unread}

    def _check(self, formula: Expression, place: str, owner: Case | None = None) -> tuple[Program, Typed] | None:
        """Gives None if the expression has a fault that stops the run."""
        try:
            expression = compile_expression(formula.text)
        except ExpressionError as error:
            self.findings.add("error", error, self.findings.within(formula.source, formula.text, error.offset))
            return None
        fields = field_shapes(self.suite, [owner]) if owner else self._fields
        scope = fields | {"case": closed(fields)}
        if not self.suite.cases or "vars" in self.unread:  # any other name may be a field
            scope = {name: {} for name in {*expression.names, "case"} - {*_BINDINGS}}
        if bindings := _SCOPES[place]:
            scope.pop("judge", None)
            scope |= {name: self._bindings[name] for name in bindings}
        typed = check_types(expression, scope)
        shadowed = bool(bindings) and "input" in fields and "input" in expression.names
        for finding in typed.findings:
            self._report(finding, formula, place, " The case's own `input` is `case.input`." if shadowed else "")
        return None if any(finding.certain for finding in typed.findings) else (expression, typed)

    def _report(self, finding: Finding, formula: Expression, place: str, reminder: str) -> None:
        source, judges = self.findings.within(formula.source, formula.text, finding.offset), self.suite.judges
        match finding.path:
            case (name,) if name in _BINDINGS:
                hint = f"Here you can read {', '.join(f'`{name}`' for name in ('case', *_SCOPES[place]))}."
                self.findings.error(f"`{name}` is not in scope in {place}", hint, source)
            case ("judge", alias) if alias not in judges:
                hint = suggest(alias, judges) or "Declare it under `judges`."
                self.findings.error(f"there is no judge `{alias}`", hint, source)
            case _:
                problem = Problem(finding.message, (finding.hint + reminder).strip())
                self.findings.add("note", problem, source, stops_run=finding.certain)

    def _every_case_has_fields(self, expression: Program, cases: Iterable[Case]) -> None:
        paths = [path for path in expression.paths if path[0] not in _BINDINGS and path != ("case",)]
        names = {path[path[0] == "case"] for path in paths} & self._fields.keys()
        for name in sorted(names - {"id", "metadata", *self.suite.prompt.vars}) if "vars" not in self.unread else ():
            message = f"this case has no `{name}`, which `{expression.source}` reads"
            for case in cases:
                if name not in case.fields:
                    self.findings.add("note", Problem(message, f"Add it, or test has(case.{name}) first."), case.source)


def _inputs(prompt: Prompt) -> Sequence[Expression]:
    return [formula for part in prompt.parts for formula in (part.inputs or {}).values()]
