"""The JSON Schemas of what expressions can read, for checking their types."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from promptjury.loading.datasets.cells import JSON_TYPES
from promptjury.model.messages import Usage
from promptjury.model.suite import Case, Expression, Prompt, Suite
from promptjury.targets.rendering import variables_of

Shape = dict[str, Any]

ANYTHING: Shape = {}
_TEXT: Shape = {"type": "string"}
_INTEGER: Shape = {"type": "integer"}


def closed(properties: dict[str, Shape]) -> Shape:
    """An object that has these fields and no others."""
    return {"type": "object", "properties": properties, "additionalProperties": False}


_TOOL_CALLS: Shape = {
    "type": "array",
    "items": closed({"name": _TEXT, "arguments": ANYTHING, "id": ANYTHING, "result": ANYTHING}),
}
_MESSAGE: Shape = {"type": "object", "properties": {"role": _TEXT, "content": _TEXT}}

RESPONSE = closed(
    {
        **dict.fromkeys((*Usage.__struct_fields__, "total_tokens", "latency_ms", "steps"), _INTEGER),
        "text": _TEXT,
        "metadata": {"type": "object"},
        "tool_calls": _TOOL_CALLS,
        "messages": {"type": "array", "items": _MESSAGE},
        "finish_reason": _TEXT,
        "cost_usd": {"type": "number"},
    }
)


def infer(values: Sequence[Any]) -> Shape:
    """The narrowest schema of a column's values. Nulls alone say nothing about what else it may hold."""
    kinds = {type(value) for value in values}
    if kinds <= {type(None)}:
        return {}
    shape: Shape = {"type": sorted(JSON_TYPES[kind] for kind in kinds)}
    if dict in kinds:
        shape["properties"] = _infer_fields(value for value in values if type(value) is dict)
    if list in kinds:
        shape["items"] = infer([item for value in values if type(value) is list for item in value])
    return shape


def field_shapes(suite: Suite, cases: Sequence[Case]) -> dict[str, Shape]:
    """What the cases really hold. The dataset's schema adds the optional fields that none of them has."""
    shapes: dict[str, Shape] = {"metadata": {"type": "object"}}
    shapes |= dict.fromkeys((suite.case_schema or {}).get("properties", {}), ANYTHING)
    shared = _infer_fields([suite.prompt.vars])
    own = _infer_fields(case.fields for case in cases)
    shapes |= shared | own
    for name in shared.keys() & own.keys():
        shapes[name] = {"anyOf": [shared[name], own[name]]}
    return shapes | {"id": _TEXT}


def input_shape(prompt: Prompt, fields: Mapping[str, Shape], mapped: Mapping[Expression, Shape]) -> Shape:
    """The shape of `input`. `mapped` has what each expression under the prompt's `inputs` gives."""
    by_part: dict[str, dict[str, Shape]] = {}
    for part in prompt.parts:
        variables = by_part.setdefault(part.name, {})
        if part.inputs:
            variables |= {name: mapped.get(expression, ANYTHING) for name, expression in part.inputs.items()}
        else:
            variables |= {name: fields.get(name, ANYTHING) for name in variables_of(part)}
    return closed({name: closed(variables) for name, variables in by_part.items()})


def _infer_fields(rows: Iterable[dict[str, Any]]) -> dict[str, Shape]:
    columns: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    return {name: infer(values) for name, values in columns.items()}
