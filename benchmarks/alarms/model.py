"""A candidate and a judge that answer by chance, from a seed."""

from collections import Counter
from random import Random

from alarms.scenarios import Edit


class SeededModel:
    def __init__(self, seed: str, edits: list[Edit], judge_error: float) -> None:
        self.edits = edits
        self.judge_error = judge_error
        self._rng = Random(seed)
        self._asked: Counter[tuple[int, str, int]] = Counter()

    def answers_rightly(self, suite: int, side: str, case: int) -> bool:
        """The baseline's first reply to a case stands for the one that a cache would hold."""
        edit = self.edits[suite]
        self._asked[suite, side, case] += 1
        chances = edit.head if side == "head" else edit.base
        if side == "base" and edit.cached and self._asked[suite, side, case] == 1:
            chances = edit.cached
        return self._rng.random() < chances[case]

    def judge(self, is_right: bool) -> int:
        """A score on a scale, so that the rule for graded scores is at work too."""
        is_mistaken = self._rng.random() < self.judge_error
        return self._rng.randint(80, 100) if is_right != is_mistaken else self._rng.randint(10, 40)

    @property
    def calls_per_case(self) -> float:
        """The candidate's calls in multiples of one plain run, with the baseline's first replies taken as cached."""
        cases = sum(len(edit.base) for edit in self.edits)
        return self._asked.total() / cases - 1
