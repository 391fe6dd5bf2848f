"""`similar`: how close the output is to a reference text, in meaning or in wording."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache, partial
from math import hypot
from typing import TYPE_CHECKING, Literal, Self
from unicodedata import normalize

from polyleven import levenshtein
from pydantic import Field, model_validator

from promptjury.common.problems import Problem
from promptjury.common.values import count, quote
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError
from promptjury.grading.fields import EmbeddingModel, Text, Verbatim
from promptjury.grading.metric import Grade, PlannedRequest, ScoredMetric
from promptjury.grading.registry import metric
from promptjury.grading.threads import run_unblocking
from promptjury.model.messages import Request

if TYPE_CHECKING:
    import regex

LONGEST_COMPARISON = 2_500_000_000
"""The most that the two texts' lengths may multiply to. A comparison's time grows with that product."""
_QUICK_COMPARISON = 1_000_000
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


@metric("similar", quick=True)
class Similar(ScoredMetric):
    """The output is close to a reference text."""

    value: Text = Field(description="The reference text.")
    method: Verbatim[Literal["embedding", "levenshtein", "rouge_l"]] = Field(
        "embedding", description="Compare meanings, characters or words."
    )
    model: EmbeddingModel = Field(None, description="The embedding model, as PROVIDER/MODEL.")
    max_distance: int | None = Field(None, ge=0, description="For levenshtein: the most edits that pass.")

    @model_validator(mode="after")
    def _check_keys_fit_method(self) -> Self:
        if self.method == "embedding" and not self.model:
            raise ValueError(
                "`similar` needs an embedding model. Add one, as in `model: openai/text-embedding-3-small`, "
                "or set `method` to `levenshtein` or `rouge_l`."
            )
        if self.method != "embedding" and self.model:
            raise ValueError(f"`{self.method}` calls no model. Remove `model` or `method`.")
        if self.max_distance is not None and self.method != "levenshtein":
            raise ValueError("`max_distance` counts edits. Set `method: levenshtein`, or remove it.")
        if self.max_distance is not None and "threshold" in self.model_fields_set:
            raise ValueError("`max_distance` and `threshold` would both decide. Remove one.")
        return self

    @property
    def lowest_passing_score(self) -> float | None:
        return self.threshold if self.max_distance is None else None

    def lacks(self, context: Context) -> Problem | None:
        if self.method == "rouge_l" and not words(self.value):
            return Problem(f"{quote(self.value)} has no words for `rouge_l` to compare", "Use `method: levenshtein`.")
        return None

    def planned_requests(self, context: Context) -> list[PlannedRequest]:
        return [PlannedRequest(self.model, Request("", (), embed=self.value))] if self.model else []

    async def grade(self, context: Context) -> Grade:
        if self.model:
            return await self._by_meaning(self.model, context)
        size = len(self.value) * len(context.output)
        if size > LONGEST_COMPARISON:
            raise GradingError(f"the texts are too long to compare: their lengths multiply to {size:,}")
        compare = self._by_edits if self.method == "levenshtein" else self._by_words
        return await run_unblocking(partial(compare, context.output), quick=size < _QUICK_COMPARISON)

    async def _by_meaning(self, model: str, context: Context) -> Grade:
        if not context.output.strip():
            raise BadAnswer("the output has no text to compare")
        output, reference = await context.judges.embed(model, [context.output, self.value])
        score = 100 * min(max(cosine(output, reference), 0.0), 1.0)
        return self.grade_by_score(score, f"the similarity to {quote(self.value, 60)}")

    def _by_edits(self, output: str) -> Grade:
        edits: int = levenshtein(output, self.value)
        distance = f"the output is {count(edits, 'edit')} from {quote(self.value, 60)}"
        if self.max_distance is not None:
            return Grade(edits <= self.max_distance, f"{distance}, against a limit of {self.max_distance}")
        score = 100 * (1 - edits / max(len(output), len(self.value)))
        return self.grade_by_score(score, f"{distance}, so its similarity")

    def _by_words(self, output: str) -> Grade:
        score = 100 * rouge_l(words(output), words(self.value))
        return self.grade_by_score(score, f"ROUGE-L with {quote(self.value, 60)}")


def cosine(left: Sequence[float], right: Sequence[float]) -> float:
    lengths = hypot(*left) * hypot(*right)
    if len(left) != len(right) or not lengths > 0:
        raise GradingError("the model's embeddings are empty or differ in size, so they cannot be compared")
    return sum(a * b for a, b in zip(left, right, strict=True)) / lengths


def rouge_l(output: Sequence[Hashable], reference: Sequence[Hashable]) -> float:
    """The F-measure of the longest common subsequence of words (Lin, 2004)."""
    if not output or not reference:
        return 0.0
    return 2 * common_subsequence_length(output, reference) / (len(output) + len(reference))


def common_subsequence_length(left: Sequence[Hashable], right: Sequence[Hashable]) -> int:
    """By the bit-parallel method (Hyyrö, 2004). A row of the usual table is one integer, with a 0 where it steps up."""
    places: defaultdict[Hashable, int] = defaultdict(int)
    for index, item in enumerate(left):
        places[item] |= 1 << index
    all_places = (1 << len(left)) - 1
    row = all_places
    for item in right:
        matches = row & places[item]
        row = ((row + matches) | (row - matches)) & all_places
    return len(left) - row.bit_count()


def words(text: str) -> list[str]:
    """The words in lower case. In a script that is written without spaces, each character is a word."""
    return _word_pattern().findall(normalize("NFC", text).lower())


@cache
def _word_pattern() -> "regex.Pattern[str]":
    import regex

    letter = rf"[[\p{{L}}\p{{Nd}}]--[{_UNSPACED_SCRIPTS}]]\p{{M}}*"
    return regex.compile(rf"[{_UNSPACED_SCRIPTS}]\p{{M}}*|(?:{letter})+", regex.VERSION1)
