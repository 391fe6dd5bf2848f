"""Size, indexing, membership and concatenation."""

from collections.abc import Mapping, Sequence
from typing import Any

from promptjury.cel.budget import ITEM_BYTES, allocate, timed
from promptjury.cel.library.comparisons import equal
from promptjury.cel.library.overloads import define
from promptjury.cel.values import as_integer, look_up, show
from promptjury.common.values import MISSING, count


def _item(items: Sequence[Any], index: Any) -> Any:
    position = as_integer(index)
    if position is None or not 0 <= position < len(items):
        raise ValueError(f"no index {show(index)} in a list of {count(len(items), 'item')}")
    return items[position]


def _entry(mapping: Mapping[Any, Any], key: Any) -> Any:
    value = look_up(mapping, key)
    if value is MISSING:
        raise ValueError(f"no such key {show(key)}")
    return value


def _joined_text(left: Any, right: Any) -> Any:
    allocate(len(left) + len(right))
    return left + right


def _joined_lists(*lists: Sequence[Any]) -> list[Any]:
    allocate(sum(map(len, lists)) * ITEM_BYTES)
    joined: list[Any] = []
    for items in lists:
        joined += items
    return joined


define("size .size", "string|bytes|list|map -> int", len)
define("_[_]", "list int|uint|double -> any", _item)
define("_[_]", "map string|bool|int|uint|double -> any", _entry)
define("_in_", "any list -> bool", lambda wanted, items: any(equal(wanted, item) for item in timed(items)))
define("_in_", "any map -> bool", lambda key, mapping: look_up(mapping, key) is not MISSING)
define("_+_", "string string -> string", _joined_text)
define("_+_", "bytes bytes -> bytes", _joined_text)
define("_+_", "list list -> list", _joined_lists)
define(".reverse", "list -> list", lambda items: _joined_lists(items[::-1]))
