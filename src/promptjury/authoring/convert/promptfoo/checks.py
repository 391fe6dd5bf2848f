"""The promptfoo assertion types that need no model. Each function gives the keys of our assertion."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from promptjury.authoring.convert.conversion import CONVERT_AGAIN
from promptjury.authoring.convert.promptfoo.config import Config
from promptjury.authoring.convert.promptfoo.patterns import python_pattern, split_values
from promptjury.common.problems import Problem
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse
from promptjury.templating.nunjucks import to_text

_FINISH_REASONS = ("stop", "length", "content_filter", "tool_calls")


@dataclass(frozen=True)
class Check:
    """One assertion of one test."""

    config: Config
    node: Node
    name: str
    """Its type, without `not-`."""
    value: Any
    """Its value, rendered for the test."""
    variables: Mapping[str, Any]
    settings: Mapping[str, Node]
    tools: Any
    default_judge: str

    @property
    def text(self) -> str:
        if self.value is None or isinstance(self.value, dict | list):
            raise Problem(f"`{self.name}` needs one text as its value", CONVERT_AGAIN)
        return to_text(self.value)

    def threshold(self, default: float | None = None) -> float:
        threshold = self.node["threshold"].value
        if threshold is None and default is not None:
            return default
        if not isinstance(threshold, int | float):
            raise Problem(
                f"`{self.name}` needs a `threshold` that is a number, with no quotes around it", CONVERT_AGAIN
            )
        return threshold

    def percent_threshold(self, default: float) -> float:
        return percent(Node(self.threshold(default), self.node["threshold"].source))


def percent(node: Node) -> float:
    """A threshold from 0 to 1, on our scale of 100."""
    if not isinstance(node.value, int | float):
        raise Problem("a threshold must be a number, with no quotes around it", CONVERT_AGAIN, node.source)
    if not 0 < node.value <= 1:
        hint = "Decide what should pass, and give the suite that threshold, on a scale of 100."
        raise Problem(f"the threshold {node.spelling} is not above 0 and at most 1", hint, node.source)
    scaled = round(node.value * 100, 6)
    return int(scaled) if scaled == int(scaled) else scaled


def _contains(check: Check) -> dict[str, Any]:
    return {"type": "contains", "value": check.text, **_case_key(check)}


def _contains_several(check: Check) -> dict[str, Any]:
    values = check.value if isinstance(check.value, list) else split_values(check.text)
    name = "contains_any" if check.name.endswith("any") else "contains_all"
    return {"type": name, "value": [to_text(value) for value in values], **_case_key(check)}


def _case_key(check: Check) -> dict[str, Any]:
    return {"ignore_case": True} if check.name.startswith("i") else {}


def _equals(check: Check) -> dict[str, Any]:
    if not isinstance(check.value, dict | list):
        return {"type": "exact_match", "value": check.text}
    return {"type": "is_json", "strict": True, "schema": {"const": check.value}}


def _is_json(check: Check) -> dict[str, Any]:
    if not check.value:
        return {"type": "is_json", "strict": True}
    return {"type": "is_json", "strict": True, "schema": _schema(check)}


def _contains_json(check: Check) -> dict[str, Any]:
    return {"type": "contains_json", "schema": _schema(check)} if check.value else {"type": "contains_json"}


def _schema(check: Check) -> Any:
    return parse(check.value, check.node.source.file + ".yaml").value if isinstance(check.value, str) else check.value


def _at_most(field: str) -> Callable[[Check], dict[str, Any]]:
    return lambda check: {"type": "expression", "expression": f"response.{field} <= {check.threshold()}"}


def _finish_reason(check: Check) -> dict[str, Any]:
    reason = check.text.lower()
    if reason not in _FINISH_REASONS:
        raise Problem(f"the finish reason `{reason}` has no equivalent", "Test `response.finish_reason` in CEL.")
    return {"type": "expression", "expression": f"response.finish_reason == {json.dumps(reason)}"}


def _word_count(check: Check) -> dict[str, Any]:
    limits = check.value if isinstance(check.value, dict) else {"min": check.text, "max": check.text}
    repeats = f"{limits.get('min', 0)},{limits.get('max', '')}"
    if not repeats.replace(",", "").isdecimal():
        raise Problem("`word-count` needs a whole number, or `min` and `max`", CONVERT_AGAIN)
    return {"type": "regex", "value": rf"\A\s*+(?:\S++\s*+){{{repeats}}}\Z"}


def _levenshtein(check: Check) -> dict[str, Any]:
    return {"type": "similar", "method": "levenshtein", "value": check.text, "max_distance": int(check.threshold(5))}


CHECKS: dict[str, Callable[[Check], dict[str, Any]]] = {
    "contains": _contains,
    "icontains": _contains,
    "contains-any": _contains_several,
    "contains-all": _contains_several,
    "icontains-any": _contains_several,
    "icontains-all": _contains_several,
    "equals": _equals,
    "starts-with": lambda check: {"type": "starts_with", "value": check.text},
    "regex": lambda check: {"type": "regex", "value": python_pattern(check.text)},
    "is-json": _is_json,
    "contains-json": _contains_json,
    "cost": _at_most("cost_usd"),
    "latency": _at_most("latency_ms"),
    "finish-reason": _finish_reason,
    "word-count": _word_count,
    "levenshtein": _levenshtein,
}
