"""`json_deep_compare`."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from promptjury.common.values import MISSING, quote, same
from promptjury.grading.context import Context
from promptjury.grading.fields import ScoreBound, check_not_json_text
from promptjury.grading.look_alikes import explain_look_alike
from promptjury.grading.metric import Grade, ScoredMetric
from promptjury.grading.registry import metric
from promptjury.model.grades import Leaf

_LEAVES_IN_REASON = 3


@metric("json_deep_compare", quick=True)
class JsonDeepCompare(ScoredMetric):
    """Enough of the expected JSON's leaves are in the output. Extra fields cost nothing."""

    compares_literally = True

    expected: Annotated[Any, AfterValidator(check_not_json_text)] = Field(description="Any JSON value.")
    threshold: ScoreBound = Field(100.0, description="The share of leaves that must match, from 0 to 100.")

    def grade(self, context: Context) -> Grade:
        leaves = tuple(compare(self.expected, context.json))
        wrong = [leaf for leaf in leaves if not leaf.matched]
        matched = len(leaves) - len(wrong)
        score = Fraction(100 * matched, len(leaves))
        findings = [f"{matched} of {len(leaves)} leaves match", *map(describe, wrong[:_LEAVES_IN_REASON])]
        return Grade(score >= Fraction(str(self.threshold)), "; ".join(findings), float(score), leaves)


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
            item = items[index] if index < len(items) else MISSING
            yield from compare(value, item, f"{prefix}{index}")
    elif actual is MISSING:
        yield Leaf(path, expected, None, matched=False, missing=True)
    else:
        yield Leaf(path, expected, actual, same(expected, actual))


def describe(leaf: Leaf, length: int = 60) -> str:
    """Says how a leaf differs from what was expected."""
    expected = f"{leaf.path or 'the output'}: expected {quote(leaf.expected, length)}"
    if leaf.missing:
        return f"{expected}, but it is missing"
    difference = f"{expected}, got {quote(leaf.actual, length)}"
    if isinstance(leaf.expected, str) and isinstance(leaf.actual, str):
        look_alike = explain_look_alike(leaf.expected, leaf.actual)
        if look_alike:
            return f"{difference} ({look_alike})"
    return difference
