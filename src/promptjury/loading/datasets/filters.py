"""Chooses some of a dataset's cases, by a condition or at random."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from promptjury.cel import EvaluationError, Program, compile_expression
from promptjury.common.problems import Problem, suggest
from promptjury.common.values import MISSING, as_text, dig, digest, quote
from promptjury.loading.manifest.dataset import SampleSpec
from promptjury.model.suite import Case
from promptjury.targets.bindings import case_bindings, field_path


def where(cases: Iterable[Case], condition: str, variables: dict[str, Any], *, sparse: bool = False) -> list[Case]:
    """The cases for which the CEL condition holds. `variables` are the prompt's.

    With `sparse`, a case that lacks a field is left out, because one condition may be put to suites that differ.
    """
    program = compile_expression(condition)
    kept = []
    for case in cases:
        fields = case.fields_with(variables)
        try:
            holds = program.evaluate(case_bindings(fields))
        except EvaluationError as error:
            if sparse and _lacks_a_field(program, fields):
                continue
            hint = "If some cases lack a field, test it first with has(case.FIELD)."
            raise Problem(f"`where` fails on {_place(case)}: {error}", hint) from None
        if not isinstance(holds, bool):
            hint = "Write a comparison, which gives true or false."
            raise Problem(f"`where` gives {quote(holds)} for {_place(case)}", hint)
        if holds:
            kept.append(case)
    return kept


def sample(cases: list[Case], spec: SampleSpec) -> list[Case]:
    """Chooses by a digest of each id, so that reordering or adding rows leaves the rest of the choice alone."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        groups[_group_of(case, spec.per) if spec.per else ""].append(case)
    chosen: set[str] = set()
    for group in groups.values():
        ids = sorted((case.id for case in group), key=lambda name: digest([spec.seed, name]))
        chosen.update(ids[: spec.n])
    return [case for case in cases if case.id in chosen]


def _lacks_a_field(program: Program, fields: dict[str, Any]) -> bool:
    return any(dig(fields, ".".join(field_path(path))) is MISSING for path in program.paths)


def _group_of(case: Case, name: str) -> str:
    value = (case.metadata | case.fields).get(name, dig(case.fields, name))
    if value is MISSING:
        raise Problem(f"{_place(case)} has no `{name}`", suggest(name, case.fields))
    return as_text(value)


def _place(case: Case) -> str:
    return f"the case at {case.source.file}:{case.source.line}"
