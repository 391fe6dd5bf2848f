"""What checking an expression's types reports."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

Schema = Mapping[str, Any]
"""A JSON Schema. `{}` allows anything."""


class TypeIssue(Struct, frozen=True):
    """Something in an expression that does not fit the schemas."""

    message: str
    hint: str
    offset: int
    certain: bool
    """Whether the expression cannot work as it was meant to, whatever the data."""
    path: tuple[str, ...] = ()
    """The name or field that does not exist, if that is the issue."""


class Typed(Struct, frozen=True):
    types: frozenset[str]
    """The JSON Schema types that the result may have. It is empty when nothing is known."""
    findings: list[TypeIssue]
