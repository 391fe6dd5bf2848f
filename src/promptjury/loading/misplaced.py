"""Refuses assertions that a case holds in the wrong place.

Any field of a case is a variable, so a misspelt or over-indented `assertions` would check nothing, without a word.
"""

from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from promptjury.common.problems import Problem
from promptjury.grading.registry import METRICS
from promptjury.syntax.nodes import Node


def refuse_misplaced_assertions(row: Node, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        if _resembles_assertions(name) or (type(value) is not str and _holds_assertions(name, value)):
            message = f"unknown key `{name}`, which would only be a variable"
            raise Problem(message, "Did you mean `assertions`? It takes a list.", row[name].source)
        if type(value) is dict:
            _refuse_nested(row[name], name)


def _refuse_nested(field: Node, name: str) -> None:
    for key, value in field.value.items():
        if _resembles_assertions(key) and _is_list_of_assertions(value):
            hint = "Unindent it, so that the case itself has `assertions`."
            raise Problem(f"`{key}` under `{name}` would only be data", hint, field[key].source)


def _holds_assertions(name: str, value: Any) -> bool:
    if name == "expected":  # the expected output of a prompt may well be such a list
        return False
    return _is_list_of_assertions(value) or (name == "assertion" and _is_list_of_assertions([value]))


@lru_cache(maxsize=4096)
def _resembles_assertions(name: str) -> bool:
    folded = name.casefold()
    if folded in ("assert", "asserts"):
        return True
    if folded == "assertion" or not 7 < len(folded) < 13:
        return False
    return SequenceMatcher(None, folded, "assertions").ratio() > 0.87


def _is_list_of_assertions(value: Any) -> bool:
    if type(value) is not list or not value:
        return False
    return all(isinstance(item, dict) and str(item.get("type", item.get("kind"))) in METRICS for item in value)
