"""The JSON Schemas of what expressions can read, for type-checking."""

from collections.abc import Iterable, Sequence
from typing import Any

from promptjury.model.messages import Usage
from promptjury.model.suite import Case, Expression, Prompt, Suite
from promptjury.targets.rendering import variables_of

Shape = dict[str, Any]

_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


def closed(properties: dict[str, Shape]) -> Shape:
    return {"type": "object", "properties": properties, "additionalProperties": False}


RESPONSE = closed(
    {name: {"type": "integer"} for name in (*Usage.__struct_fields__, "total_tokens", "latency_ms")}
    | {
        "metadata": {"type": "object"},
        "tool_calls": {"type": "array", "items": closed({"name": {"type": "string"}, "arguments": {}, "id": {}})},
        "finish_reason": {"type": "string"},
        "cost_usd": {"type": "number"},
    }
)


def infer(values: Sequence[Any]) -> Shape:
    """The narrowest schema of a column's values. Nulls alone say nothing of what else it may hold."""
    kinds = {type(value) for value in values}
    shape: Shape = {"type": sorted(_TYPES[kind] for kind in kinds)} if kinds - {type(None)} else {}
    if dict in kinds:
        shape["properties"] = {
            name: infer(column) for name, column in _columns(v for v in values if type(v) is dict).items()
        }
    if list in kinds:
        shape["items"] = infer([item for value in values if type(value) is list for item in value])
    return shape


def _columns(rows: Iterable[dict[str, Any]]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    return columns


def field_shapes(suite: Suite, cases: Sequence[Case]) -> dict[str, Shape]:
    """What the cases really hold; the dataset's schema adds the optional fields that none of them has."""
    declared: dict[str, Shape] = {name: {} for name in (suite.case_schema or {}).get("properties", {})}
    shared = {name: infer([value]) for name, value in suite.prompt.vars.items()}
    found = {name: infer(column) for name, column in _columns(case.fields for case in cases).items()}
    both = {name: {"anyOf": [shared[name], found[name]]} for name in shared.keys() & found.keys()}
    return {"metadata": {"type": "object"}, **declared, **shared, **found, **both, "id": {"type": "string"}}


def answer_shapes(prompt: Prompt, fields: dict[str, Shape], mapped: dict[Expression, Shape]) -> dict[str, Shape]:
    """`mapped` has what each of the prompt's inputs gives."""
    inputs: dict[str, dict[str, Shape]] = {}
    for part in prompt.parts:
        names = (
            {name: mapped.get(formula, {}) for name, formula in part.inputs.items()}
            if part.inputs
            else {name: fields.get(name, {}) for name in variables_of(part)}
        )
        inputs.setdefault(part.name, {}).update(names)
    return {
        "output": prompt.output_schema or {"type": "string"},
        "input": closed({name: closed(variables) for name, variables in inputs.items()}),
        "response": RESPONSE,
    }
