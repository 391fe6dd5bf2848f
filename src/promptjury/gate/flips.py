"""Did a case that flipped in the first run really change? Its fresh samples settle that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from promptjury.gate.evidence import CaseEvidence, WantedPairs, is_graded

FIRST_PAIRS = 2
MOST_PAIRS = 36
_MOST_ERRORS = 4

_KINDS_OF_CHANGE = (
    # The weight, then the chance of passing on the better side and on the worse side.
    (0.45, 0.99, 0.01),
    (0.35, 0.98, 0.5),
    (0.2, 0.5, 0.02),
)
_LEAST_GAP = 0.27
"""Sampling goes on while the better side is ahead by this many passes for each pair."""
_HEAD_START = 1.1
"""The passes that it is given to begin with. It loses one for each of its first two failures."""

State = Literal["confirmed", "cleared", "open", "undecided", "errored"]
"""An `open` flip needs more samples. An `undecided` one has had all that it may, and an `errored` one gets none."""


@dataclass(slots=True)
class Flip:
    """A flipped case. Its better side is the one that passed in the first run."""

    case: CaseEvidence
    pairs: int
    """How many fresh pairs were graded on both sides."""
    better_passes: int
    worse_passes: int
    state: State = "open"

    @classmethod
    def of(cls, case: CaseEvidence) -> "Flip":
        graded = [pair for pair in case.fresh if is_graded(pair)]
        base_passes = sum(pair.base.status == "passed" for pair in graded)
        head_passes = sum(pair.head.status == "passed" for pair in graded)
        if case.went_down:
            return cls(case, len(graded), base_passes, head_passes)
        return cls(case, len(graded), head_passes, base_passes)

    @property
    def evidence(self) -> float:
        return _e_value(self.pairs, self.better_passes, self.worse_passes)

    @property
    def size(self) -> float:
        """How much of a whole case the change is. With no fresh sample, it may be all of one."""
        if not self.pairs:
            return 1.0
        return max(self.better_passes - self.worse_passes, 0) / self.pairs

    @property
    def looks_like_chance(self) -> bool:
        """The gap between the sides is too small to be worth more calls."""
        if self.pairs < FIRST_PAIRS:
            return False
        gap = self.better_passes - self.worse_passes
        failures = min(self.pairs - self.better_passes, 2)
        return gap + _HEAD_START - failures < _LEAST_GAP * self.pairs


@cache
def _e_value(pairs: int, better_passes: int, worse_passes: int) -> float:
    """How much likelier the samples are if the case changed than if it did not.

    If it did not change, this reaches 1/p with a chance of at most p, however long sampling goes on (Turner, Ly and
    Grünwald, "Generic E-variables for exact sequential k-sample tests that allow for optional stopping").
    """
    total = 0.0
    for weight, better, worse in _KINDS_OF_CHANGE:
        changed = _likelihood(better, better_passes, pairs) * _likelihood(worse, worse_passes, pairs)
        unchanged = _likelihood((better + worse) / 2, better_passes + worse_passes, 2 * pairs)
        total += weight * changed / unchanged
    return total


def _likelihood(chance: float, passes: int, samples: int) -> float:
    return chance**passes * (1 - chance) ** (samples - passes)


def settle(cases: Sequence[CaseEvidence], alpha: float) -> list[Flip]:
    """Cases that flipped the same way. If none of them changed, the chance of confirming any is at most `alpha`."""
    flips = [Flip.of(case) for case in cases]
    strict_bar = len(flips) / alpha

    # Each confirmed case lowers the bar for the others (the e-BH procedure of Wang and Ramdas).
    bar = strict_bar
    for rank, evidence in enumerate(sorted((flip.evidence for flip in flips), reverse=True), start=1):
        if evidence >= strict_bar / rank:
            bar = strict_bar / rank

    for flip in flips:
        # One critical case fails the comparison, so what other cases did must not make that easier.
        own_bar = strict_bar if flip.case.critical and flip.case.went_down else bar
        flip.state = _state(flip, own_bar)
    return flips


def _state(flip: Flip, bar: float) -> State:
    if flip.evidence >= bar:
        return "confirmed"
    if flip.looks_like_chance:
        return "cleared"
    if flip.pairs >= MOST_PAIRS:
        return "undecided"
    errors = len(flip.case.fresh) - flip.pairs
    if errors >= _MOST_ERRORS + flip.pairs:
        return "errored"
    return "open"


def next_pairs(flips: Iterable[Flip]) -> WantedPairs:
    """A case that stays open gets larger batches, so that it does not hold up the verdict."""
    wanted = {}
    for flip in flips:
        if flip.state == "open":
            batch = max(FIRST_PAIRS - flip.pairs, flip.pairs // 3, 1)
            wanted[flip.case.position] = len(flip.case.fresh) + min(batch, MOST_PAIRS - flip.pairs)
    return wanted


def total_size(flips: Iterable[Flip], *states: State) -> float:
    return sum(flip.size for flip in flips if flip.state in states)
