"""`json_deep_compare`."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from promptjury.common.values import MISSING, quote, same
from promptjury.grading.context import Context
from promptjury.grading.metric import Grade, Metric, ScoreBound, check_not_json_text
from promptjury.grading.registry import metric
from promptjury.model.grades import Leaf


@metric("json_deep_compare")
class JsonDeepCompare(Metric):
    """Enough of the expected JSON's leaves are in the output. Extra fields cost nothing."""

    expected: Annotated[Any, AfterValidator(check_not_json_text)] = Field(description="Any JSON value.")
    threshold: ScoreBound = Field(100, description="The share of leaves that must match, from 0 to 100.")

    def grade(self, context: Context) -> Grade:
        leaves = tuple(compare(self.expected, context.json))
        wrong = [leaf for leaf in leaves if not leaf.matched]
        score = Fraction(100 * (len(leaves) - len(wrong)), len(leaves))
        reason = "; ".join([f"{len(leaves) - len(wrong)} of {len(leaves)} leaves match", *map(describe, wrong[:3])])
        return Grade(score >= Fraction(str(self.threshold)), reason, float(score), leaves)


def compare(expected: Any, actual: Any, path: str = "") -> Iterator[Leaf]:
    """Each leaf of `expected` beside what stands in its place. An empty object or list is a leaf."""
    prefix = f"{path}." if path else ""
    if expected and isinstance(expected, dict):
        fields = actual if isinstance(actual, dict) else {}
        for key, value in expected.items():
            yield from compare(value, fields.get(key, MISSING), f"{prefix}{key}")
    elif expected and isinstance(expected, list):
        items = actual if isinstance(actual, list) else []
        for index, value in enumerate(expected):
            yield from compare(value, items[index] if index < len(items) else MISSING, f"{prefix}{index}")
    elif actual is MISSING:
        yield Leaf(path, expected, None, matched=False, missing=True)
    else:
        yield Leaf(path, expected, actual, same(expected, actual))


def describe(leaf: Leaf) -> str:
    found = "but it is missing" if leaf.missing else f"got {quote(leaf.actual, 60)}"
    return f"{leaf.path or 'the output'}: expected {quote(leaf.expected, 60)}, {found}"
