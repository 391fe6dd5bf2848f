"""`retrieval`: how well a ranked list of documents covers the relevant ones. The measures are trec_eval's."""

from collections.abc import Callable, Mapping, Sequence
from math import log2
from typing import Any, Literal

from pydantic import Field

from promptjury.cel import compile_expression
from promptjury.common.problems import Problem
from promptjury.common.values import as_text, count, quote
from promptjury.grading.bindings import ANSWER
from promptjury.grading.context import Context
from promptjury.grading.errors import GradingError, Unavailable
from promptjury.grading.expressions import evaluate, evaluate_now, wrong_type
from promptjury.grading.fields import Cel, Verbatim
from promptjury.grading.metric import Grade, ScoredMetric
from promptjury.grading.registry import metric

Gains = Sequence[float]
"""The relevance of documents in their order. It is 0 for one that is not relevant."""


def recall(ranked: Gains, ideal: Gains, k: int | None) -> float:
    return len(_relevant_ranks(ranked)) / len(ideal)


def precision(ranked: Gains, ideal: Gains, k: int | None) -> float:
    places = k or len(ranked)
    return len(_relevant_ranks(ranked)) / places if places else 0.0


def reciprocal_rank(ranked: Gains, ideal: Gains, k: int | None) -> float:
    ranks = _relevant_ranks(ranked)
    return 1 / ranks[0] if ranks else 0.0


def average_precision(ranked: Gains, ideal: Gains, k: int | None) -> float:
    precisions = [found / rank for found, rank in enumerate(_relevant_ranks(ranked), 1)]
    return sum(precisions) / len(ideal)


def ndcg(ranked: Gains, ideal: Gains, k: int | None) -> float:
    return _discounted_gain(ranked) / _discounted_gain(ideal[:k])


def _relevant_ranks(ranked: Gains) -> list[int]:
    return [rank for rank, gain in enumerate(ranked, 1) if gain]


def _discounted_gain(gains: Gains) -> float:
    return sum(gain / log2(rank + 1) for rank, gain in enumerate(gains, 1))


_MEASURES: dict[str, Callable[[Gains, Gains, int | None], float]] = {
    "recall": recall,
    "precision": precision,
    "mrr": reciprocal_rank,
    "map": average_precision,
    "ndcg": ndcg,
}


@metric("retrieval", quick=True)
class Retrieval(ScoredMetric):
    """The retrieved documents, best first, cover the relevant ones."""

    retrieved: Cel = Field(description="CEL that gives the ids of the retrieved documents, best first.")
    relevant: Cel = Field(description="CEL that gives the relevant ids, or a map from each id to its relevance.")
    measure: Verbatim[Literal["recall", "precision", "mrr", "ndcg", "map"]] = Field(
        "recall", description="What the score measures."
    )
    k: int | None = Field(None, ge=1, description="Only this many of the first documents count. By default, all do.")

    def lacks(self, context: Context) -> Problem | None:
        try:
            if compile_expression(self.relevant).names & {*ANSWER, "judge"}:
                return None
            self._relevance(evaluate_now(self.relevant, context))
        except (GradingError, Unavailable) as error:
            hint = "Give the case a list of ids. In a table, give that column the type `array` in `dataset.schema`."
            return Problem(str(error), hint)
        except Problem:  # validation reports an expression that does not compile, with its place
            return None
        return None

    async def grade(self, context: Context) -> Grade:
        relevance = self._relevance(await evaluate(self.relevant, context))
        ranking = self._ranking(await evaluate(self.retrieved, context))[: self.k]
        unseen = dict(relevance)
        ranked = [unseen.pop(document, 0.0) for document in ranking]  # a repeated document counts only once
        ideal = sorted(relevance.values(), reverse=True)

        score = 100 * _MEASURES[self.measure](ranked, ideal, self.k)
        grade = self.grade_by_score(score, f"{self.measure} at {self.k}" if self.k else self.measure)
        found = len(relevance) - len(unseen)
        grade.reason += f"; it found {found} of {count(len(relevance), 'relevant document')}"
        if unseen:
            grade.reason += f", and missed {quote(list(unseen)[:10])}"
        return grade

    def _ranking(self, value: Any) -> list[str]:
        if not isinstance(value, list):
            raise wrong_type(self.retrieved, value, "a list of ids")
        if not all(map(_is_id, value)):
            raise GradingError(
                f"{self.retrieved} gives {quote(value)}, whose items are not ids; "
                f"pick the ids out, as in {self.retrieved}.map(d, d.id)"
            )
        return [_id_text(each) for each in value]

    def _relevance(self, value: Any) -> dict[str, float]:
        """The relevance of each relevant document."""
        if isinstance(value, list) and all(map(_is_id, value)):
            relevance = {_id_text(each): 1.0 for each in value}
        elif isinstance(value, Mapping) and all(isinstance(gain, int | float) for gain in value.values()):
            relevance = {_id_text(each): float(gain) for each, gain in value.items() if gain > 0}
        elif _is_id(value) and not _looks_like_several(value):
            relevance = {_id_text(value): 1.0} if value != "" else {}
        else:
            raise GradingError(f"{self.relevant} gives {quote(value)}, which is not a list of ids or a map of grades")
        if not relevance:
            raise Unavailable(f"{self.relevant} names no relevant document, so there is nothing to retrieve")
        return relevance


def _is_id(value: Any) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)


def _id_text(value: Any) -> str:
    """7, 7.0 and "7" are one id, because tables and JSON keys hold numbers as text."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return as_text(value)


def _looks_like_several(value: Any) -> bool:
    return isinstance(value, str) and any(mark in value for mark in ",;|[\n")
