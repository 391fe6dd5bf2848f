"""Gives a table's cells their types. A cell is text, unless the dataset's schema types its column or it holds JSON."""

import re
from typing import Any

from promptjury.common.problems import Problem, Source
from promptjury.common.values import dig, quote
from promptjury.model.suite import RESERVED_FIELDS
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse_json_line

JSON_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}

_POINT_MAY_MARK_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_DEEPEST_REFERENCE = 3


class CellTypes:
    def __init__(self, schema: dict[str, Any], names: list[str], separator: str) -> None:
        self._separator = separator
        self._types = {}
        """The types that each column may have, for the columns that cannot be text."""
        for name, column in schema.get("properties", {}).items():
            types = _declared_types(column, schema)
            if types and "string" not in types:
                self._types[name] = types
        self._converted = [name for name in names if name in self._types or name in RESERVED_FIELDS]

    def apply(self, row: Node | Problem) -> Node | Problem:
        if isinstance(row, Problem):
            return row
        try:
            for name in self._converted:
                self._convert(row, name)
        except Problem as problem:
            return Problem(problem.message, problem.hint, row.source)
        return row

    def _convert(self, row: Node, name: str) -> None:
        cells = row.value
        text = cells[name].strip()
        types = self._types.get(name, set())
        if not text and "null" not in types:
            del cells[name]
        elif types:
            cells[name] = self._typed_value(name, text or "null", row.source)
        elif name != "id" and text.startswith(("[", "{")):
            cells[name] = parse_json_line(text, row.source)
        else:
            cells[name] = text

    def _typed_value(self, name: str, text: str, source: Source) -> Any:
        types = self._types[name]
        # Files with semicolons come from places where 1.500 is fifteen hundred.
        if self._separator == ";" and _POINT_MAY_MARK_THOUSANDS.fullmatch(text):
            hint = f"Write {text.replace('.', '')}, or {text}0 for the fraction."
            raise Problem(f"the point in `{name}`, {text}, may mark thousands or a fraction", hint)
        is_a_word = len(text) <= len("false") and text.isalpha()
        try:
            value = parse_json_line(text.lower() if is_a_word else text, source)
        except Problem:
            value = text
        if "integer" in types and isinstance(value, float) and value.is_integer():
            value = int(value)
        if JSON_TYPES[type(value)] in types or (type(value) is int and "number" in types):
            return value
        hint = "Write it as JSON does: true or false, and numbers like 1234.5, with no thousands separator or unit."
        raise Problem(f"`{name}` must be {' or '.join(sorted(types))}, but is {quote(text, 40)}", hint)


def _declared_types(column: Any, schema: dict[str, Any], depth: int = 0) -> set[str]:
    if not isinstance(column, dict) or depth > _DEEPEST_REFERENCE:
        return set()
    if named := column.get("type"):
        return {named} if isinstance(named, str) else set(named)
    values = [column["const"]] if "const" in column else column.get("enum", ())
    types = {JSON_TYPES[type(value)] for value in values}
    referenced = dig(schema, column.get("$ref", "").removeprefix("#/").replace("/", "."))
    for option in (referenced, *column.get("anyOf", ()), *column.get("oneOf", ()), *column.get("allOf", ())):
        types |= _declared_types(option, schema, depth + 1)
    return types
