"""Checks a suite's CEL against the names and types that will be in scope. Its syntax was checked as it was read."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from promptjury.cel import Program, TypeIssue, check_types, compile_expression
from promptjury.common.problems import Problem, suggest
from promptjury.grading.definitions import expressions_in, judges_read
from promptjury.model.suite import AssertionSpec, Case, Expression, Prompt, Suite
from promptjury.project.findings import Findings
from promptjury.targets.bindings import field_path
from promptjury.validation.shapes import ANYTHING, RESPONSE, Shape, closed, field_shapes, input_shape

_ANSWER = ("output", "input", "response")
_BINDINGS = (*_ANSWER, "judge")
_RESULTS = {
    "boolean": ({"boolean"}, "true or false", "Compare it with something."),
    "number": ({"number", "integer"}, "a number", "Convert it with double(...), or choose with `condition ? 100 : 0`."),
    "list": ({"array"}, "a list", "If it comes from a table, give its column the type `array` in `dataset.schema`."),
}
"""For each kind of result that a place may need: the JSON types that fit, their name, and a hint."""


class Place(NamedTuple):
    """Where an expression stands."""

    name: str
    bindings: tuple[str, ...] = ()
    """What it can read besides the case."""
    gives: str | None = None
    transformed: bool = False
    """Whether `output` is the result of a transform, so that its type is unknown."""


class ExpressionChecks:
    def __init__(self, suite: Suite, findings: Findings) -> None:
        self._suite = suite
        self._findings = findings
        self._input_types: dict[Expression, Shape] = {}

    def check_candidate(self) -> None:
        suite = self._suite
        for expression in _inputs_of(suite.prompt):
            if types := self._check(expression, Place("the candidate's inputs")):
                self._input_types[expression] = {"type": sorted(types)}
        if suite.output:
            self._check(suite.output, Place("`output`"))
        if suite.conversation and suite.conversation.turns:
            self._check(suite.conversation.turns, Place("`conversation.turns`", gives="list"))

    def check_grading(self) -> dict[str, list[Case]]:
        """Comes after `check_candidate`. Gives the cases that are certain to call each judge that is read at all."""
        suite = self._suite
        judged: dict[str, list[Case]] = {}
        for spec, owner in _assertions_of(suite):
            cases = [owner] if owner else suite.cases
            if suite.judges:
                for alias in judges_read(spec.definition, suite.judges):
                    judged.setdefault(alias, [])
            for alias in self._check_assertion(spec, owner):
                judged.setdefault(alias, []).extend(cases)
        for alias, judge in suite.judges.items():
            self._check_judge(alias, judge, judged.get(alias))
        if suite.transform and self._check(suite.transform, Place("`transform`", _ANSWER)) is not None:
            self._check_each_case_has_fields(suite.transform, suite.cases)
        if suite.classifier:
            self._check(suite.classifier.expected, Place("`classification.expected`"))
            predicted = Place("`classification.predicted`", _ANSWER, transformed=suite.transform is not None)
            self._check(suite.classifier.predicted, predicted)
        if suite.calibration:
            self._check(suite.calibration.label, Place("`calibration.label`", gives="boolean"))
        return judged

    def _check_assertion(self, spec: AssertionSpec, owner: Case | None) -> set[str]:
        """`owner` is the case whose own assertion it is. Gives the judges that it is certain to call."""
        if not spec.expressions:
            return set()
        cases = [owner] if owner else self._suite.cases
        aliases = set()
        for expression, key in zip(spec.expressions, expressions_in(spec.definition), strict=True):
            transformed = key.transformed or self._suite.transform is not None
            if self._check(expression, Place("an assertion", _BINDINGS, key.gives, transformed), owner) is None:
                continue
            program = compile_expression(expression.text)
            self._check_each_case_has_fields(expression, cases)
            self._refuse_empty_searches(program, cases)
            aliases |= {path[1] for path in program.certain_paths if path[0] == "judge" and len(path) > 1}
        return aliases

    def _check_judge(self, alias: str, judge: Prompt, callers: Sequence[Case] | None) -> None:
        place = Place("a judge's inputs", _ANSWER, transformed=self._has_any_transform)
        for expression in _inputs_of(judge):
            if self._check(expression, place) is not None:
                self._check_each_case_has_fields(expression, callers or ())
        if callers is None:
            message = f"no assertion reads the judge `{alias}`, so it never runs"
            self._findings.warning(message, f"Read judge.{alias} in one, or remove the judge.", judge.source)

    @cached_property
    def _has_any_transform(self) -> bool:
        keys = (key for spec, _ in _assertions_of(self._suite) for key in expressions_in(spec.definition))
        return self._suite.transform is not None or any(key.transformed for key in keys)

    @cached_property
    def _fields(self) -> dict[str, Shape]:
        return field_shapes(self._suite, self._suite.cases)

    @cached_property
    def _bindings(self) -> dict[str, Shape]:
        suite = self._suite
        judges = {alias: {"$id": alias, **(judge.output_schema or {})} for alias, judge in suite.judges.items()}
        return {
            "output": suite.prompt.output_schema or {"type": "string"},
            "input": input_shape(suite.prompt, self._fields, self._input_types),
            "response": RESPONSE,
            "judge": closed(judges),
        }

    def _scope(self, program: Program, place: Place, fields: dict[str, Shape]) -> dict[str, Shape]:
        if self._suite.cases:
            scope = fields | {"case": closed(fields)}
        else:  # with no case yet, any other name may be a field
            scope = dict.fromkeys({*program.names, "case"} - set(_BINDINGS), ANYTHING)
        if place.bindings:
            scope.pop("judge", None)
            scope |= {name: self._bindings[name] for name in place.bindings}
        if place.transformed:
            scope["output"] = ANYTHING
        return scope

    def _check(self, expression: Expression, place: Place, owner: Case | None = None) -> frozenset[str] | None:
        """Gives the types that the expression may have, or None if it is certain to break."""
        program = compile_expression(expression.text)
        fields = field_shapes(self._suite, [owner]) if owner else self._fields
        typed = check_types(program, self._scope(program, place, fields))
        hides_a_field = bool(place.bindings) and "input" in fields and "input" in program.names
        reminder = " The case's own `input` is `case.input`." if hides_a_field else ""
        for issue in typed.findings:
            self._report(issue, expression, place, reminder)
        if any(issue.certain for issue in typed.findings):
            return None
        if place.gives and typed.types:
            fitting, wanted, hint = _RESULTS[place.gives]
            if fitting.isdisjoint(typed.types):
                message = f"{place.name} must give {wanted}, but this gives {' or '.join(sorted(typed.types))}"
                self._findings.add("note", Problem(message, hint), expression.source)
        return typed.types

    def _report(self, issue: TypeIssue, expression: Expression, place: Place, reminder: str) -> None:
        source = self._findings.within(expression.source, expression.text, issue.offset)
        judges = self._suite.judges
        match issue.path:
            case (name,) if name in _BINDINGS:
                readable = ", ".join(f"`{each}`" for each in ("case", *place.bindings))
                self._findings.error(f"`{name}` is not in scope in {place.name}", f"It can read {readable}.", source)
            case ("judge", alias) if alias not in judges:
                hint = suggest(alias, judges) or "Declare it under `judges`."
                self._findings.error(f"there is no judge `{alias}`", hint, source)
            case _:
                problem = Problem(issue.message, (issue.hint + reminder).strip())
                self._findings.add("note", problem, source, stops_run=issue.certain)

    def _check_each_case_has_fields(self, expression: Expression, cases: Sequence[Case]) -> None:
        names = _fields_among(compile_expression(expression.text).required_paths) & self._fields.keys()
        for name in sorted(names - {"id", "metadata", *self._suite.prompt.vars}):
            message = f"this case has no `{name}`, which `{expression.text}` reads"
            problem = Problem(message, f"Add it, or test has(case.{name}) first.")
            for case in cases:
                if name not in case.fields:
                    self._findings.add("note", problem, case.source)

    def _refuse_empty_searches(self, program: Program, cases: Sequence[Case]) -> None:
        """Every text contains the empty one. An expression with a condition may have allowed for that."""
        for name in sorted(_fields_among(program.searched_paths & program.certain_paths)):
            message = f"`{name}` is empty, so `{program.source}` says nothing about the output"
            for case in cases:
                if case.fields.get(name) == "":
                    self._findings.error(message, "Give it some text.", case.source)


def _fields_among(paths: Iterable[tuple[str, ...]]) -> set[str]:
    return {field_path(path)[0] for path in paths if path[0] not in _BINDINGS}


def _inputs_of(prompt: Prompt) -> list[Expression]:
    return [expression for part in prompt.parts for expression in (part.inputs or {}).values()]


def _assertions_of(suite: Suite) -> Iterator[tuple[AssertionSpec, Case | None]]:
    """Each assertion, with the case that it belongs to if it is not the suite's."""
    for spec in suite.assertions:
        yield spec, None
    for case in suite.cases:
        for spec in case.assertions:
            yield spec, case
