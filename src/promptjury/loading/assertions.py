"""Assertions as written, to checked definitions."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic.alias_generators import to_snake

from promptjury.cel import compile_expression
from promptjury.common.mistakes import Mistakes, read_settings
from promptjury.common.problems import Problem
from promptjury.common.values import quote
from promptjury.grading.assertion import Assertion, type_of
from promptjury.grading.registry import get_metric
from promptjury.model.suite import AssertionSpec, Expression
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node

ROW_ASSERTIONS = ("contains", "not_contains", "regex", "exact_match")


def read_assertions(project: Project, findings: Findings, node: Node, *, templated: bool) -> tuple[AssertionSpec, ...]:
    if not isinstance(node.value, list | None):
        findings.error("`assertions` must be a list", "Start each assertion with `- `.", node.source)
    specs = []
    for each in node:
        with findings.at(each):
            definition = _as_typed(each)
            Assertion(definition, templated=templated)
            if judge := definition.get("provider_id"):
                with findings.needing(each["provider_id"]):
                    definition["provider_id"] = project.full_name(judge)
            is_cel = definition["type"] == "expression"
            specs.append(
                AssertionSpec(
                    definition,
                    each.source,
                    Expression(definition["expression"], each["expression"].text_source) if is_cel else None,
                )
            )
    return tuple(specs)


def fields_read(specs: Iterable[AssertionSpec]) -> set[str]:
    """The names that a suite's own assertions read."""
    names = set()
    for spec in specs:
        names |= Assertion(spec.definition, templated=True).variables
        with suppress(Problem):  # the checks report it
            names |= fields_read_by(spec.formula.text) if spec.formula else set()
    return names


def fields_read_by(expression: str) -> set[str]:
    paths = compile_expression(expression).paths
    return {path[1] if path[0] == "case" and len(path) > 1 else path[0] for path in paths}


def _as_typed(node: Node) -> dict[str, Any]:
    """In one spelling, and with a bare number where text belongs as it was typed."""
    name = type_of(node.value)
    try:
        fields = get_metric(name).model_fields
    except Problem as problem:
        raise Problem(problem.message, problem.hint, node["type" if "type" in node.value else "kind"].source) from None
    definition = {"type": name}
    for key, value in node.value.items():
        if key not in ("type", "kind"):
            plain = (
                key if key in fields or to_snake(key) not in fields or to_snake(key) in node.value else to_snake(key)
            )
            definition[plain] = value
    scalars = [item for value in definition.values() for item in (value if isinstance(value, list) else [value])]
    if any(isinstance(item, int | float) for item in scalars):
        keys = {key: value for key, value in definition.items() if key != "type"}
        try:
            read = read_settings(get_metric(name), keys, lambda path, _: node.at(path).spelling)
        except Mistakes:
            return definition  # Assertion tells the real mistakes from templates that are not filled in yet
        definition |= {
            key: getattr(read, key) for key in keys.keys() & {"value", "label", "field", "provider_id", "expression"}
        }
    return definition


def row_assertion(row: Node) -> AssertionSpec:
    """The assertion of a row that has `expected` and `assertion`."""
    name = "_".join(str(row.value["assertion"]).casefold().replace("-", " ").split())
    if name not in ROW_ASSERTIONS:
        raise Problem(
            f"`assertion` cannot be {quote(row.value['assertion'], 40)}", f"Choose from {', '.join(ROW_ASSERTIONS)}."
        )
    if isinstance(row["expected"].value, list | dict | None):
        raise Problem("`expected` must be text in a row that has an `assertion`", "Give it the text to check for.")
    Assertion(definition := {"type": name, "value": row["expected"].spelling})
    return AssertionSpec(definition, row.source)
