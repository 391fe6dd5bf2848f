"""The names that a prompt can read."""

from typing import Any


def case_bindings(fields: dict[str, Any]) -> dict[str, Any]:
    return {**fields, "case": fields}
