"""Picking and grouping cases by their metadata."""

from typing import Any

from promptjury.common.values import MISSING, as_text, dig, same


def groups_of(metadata: dict[str, Any], key: str) -> list[str]:
    """The groups that a case is in under this key. A list of tags puts it in several."""
    value = _value_at(metadata, key)
    if value in (MISSING, None, ""):
        return []
    members = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(map(as_text, members)))


def has_values(metadata: dict[str, Any], wanted: dict[str, Any]) -> bool:
    return all(_matches(_value_at(metadata, key), value) for key, value in wanted.items())


def _value_at(metadata: dict[str, Any], key: str) -> Any:
    if key in metadata:
        return metadata[key]
    return dig(metadata, key)


def _matches(actual: Any, wanted: Any) -> bool:
    if isinstance(actual, list) and not isinstance(wanted, list):
        return any(_matches(tag, wanted) for tag in actual)
    if isinstance(actual, str) and not isinstance(wanted, str):
        # A CSV cell is text, and matches the value that it spells.
        return actual.lower() == as_text(wanted)
    return same(actual, wanted)
