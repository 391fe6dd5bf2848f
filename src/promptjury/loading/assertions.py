"""Reads assertions as users write them into checked definitions."""

from contextlib import suppress
from typing import Any

from promptjury.common.mistakes import Mistakes, changed, read_settings
from promptjury.common.problems import Problem
from promptjury.common.values import quote
from promptjury.grading.assertion import Assertion
from promptjury.grading.definitions import expressions_in, field_name, models_in, type_of
from promptjury.grading.fields import MembersRole, key_roles
from promptjury.grading.metric import Metric
from promptjury.grading.registry import get_metric
from promptjury.loading.expressions import read_expression
from promptjury.model.suite import AssertionSpec
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node

ROW_ASSERTIONS = ("contains", "not_contains", "regex", "exact_match")
"""What the `assertion` column of a table may hold."""


def read_assertion(project: Project, findings: Findings, node: Node, *, templated: bool) -> AssertionSpec:
    """`templated` is for the suite's assertions, as a case's own are literal. Raises Reported."""
    with findings.needing(node):
        definition = _definition(node)
        Assertion(definition, templated=templated)  # raises if the definition is wrong
    for key in models_in(definition):
        if key.model:
            with findings.needing(node.at(key.path)):
                definition = changed(definition, key.path, project.full_name(key.model))
    expressions = [read_expression(findings, node.at(key.path)) for key in expressions_in(definition)]
    return AssertionSpec(definition, node.source, tuple(expressions))


def assertion_nodes(node: Node) -> list[Node]:
    if not isinstance(node.value, list | None):
        raise Problem("`assertions` must be a list", "Start each assertion with `- `.", node.source)
    return list(node)


def row_assertion(row: Node) -> AssertionSpec:
    """The assertion of a row that has the columns `expected` and `assertion`."""
    written = row.value["assertion"]
    name = "_".join(str(written).casefold().replace("-", " ").split())
    if name not in ROW_ASSERTIONS:
        raise Problem(f"`assertion` cannot be {quote(written, 40)}", f"Choose from {', '.join(ROW_ASSERTIONS)}.")
    if isinstance(row["expected"].value, list | dict | None):
        raise Problem("`expected` must be text in a row that has an `assertion`", "Give it the text to check for.")
    definition = {"type": name, "value": row["expected"].spelling}
    Assertion(definition)  # raises if the text is empty, or is not a valid pattern
    return AssertionSpec(definition, row.source)


def _definition(node: Node) -> dict[str, Any]:
    """The assertion with its keys in one spelling, so that equal assertions have equal definitions."""
    name = type_of(node.value)
    try:
        metric = get_metric(name)
    except Problem as problem:
        raise Problem(problem.message, problem.hint, node["type" if "type" in node.value else "kind"].source) from None
    roles = key_roles(metric)
    keys = {}
    for written, value in node.value.items():
        if written in ("type", "kind"):
            continue
        key = field_name(written, roles)
        if key not in roles or key in node.value:
            key = written  # an unknown key, or one in two spellings, is reported as it was written
        if isinstance(roles.get(key), MembersRole) and isinstance(value, list):
            value = [_definition(member) for member in node[written]]
        keys[key] = value
    return {"type": name} | keys | _numbers_as_typed(metric, keys, node)


def _numbers_as_typed(metric: type[Metric], keys: dict[str, Any], node: Node) -> dict[str, Any]:
    """The keys that take text and were given a bare number, with its own characters: `3.10`, not 3.1."""
    numeric = [key for key, value in keys.items() if _holds(value, int | float)]
    if numeric:
        with suppress(Mistakes):  # Assertion reports them, and tells them from templates that are not filled in yet
            read = read_settings(metric, keys, lambda path, _: node.at(path).spelling)
            return {key: getattr(read, key) for key in numeric if _holds(getattr(read, key, None), str)}
    return {}


def _holds(value: Any, kind: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, kind) for item in items)
