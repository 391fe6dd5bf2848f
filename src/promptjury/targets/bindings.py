"""The names that templates and expressions can read of a case."""

from collections.abc import Sequence
from typing import Any


def case_bindings(fields: dict[str, Any]) -> dict[str, Any]:
    """Each field by its own name, and all of them under `case`."""
    return {**fields, "case": fields}


def field_path(path: Sequence[str | int]) -> tuple[str, ...]:
    """A path that a template or an expression reads, without the optional `case` at its start."""
    steps = tuple(map(str, path))
    return steps[1:] if steps[0] == "case" and len(steps) > 1 else steps
