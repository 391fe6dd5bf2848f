"""Fixes that the first run missed.

A case that went from always failing to passing half of the time shows no flip in half of all runs. In a small suite,
a few such cases can make up for a broken one, so they are looked for before a narrow loss fails the comparison.
"""

from collections.abc import Sequence
from math import log, log1p
from typing import NamedTuple

from promptjury.gate.concerns import passed
from promptjury.gate.evidence import CaseEvidence, WantedPairs

_MOST_ROUNDS = 12
_ROUNDS_TO_SHOW_A_GAIN = 3
_STAKE = 0.7
_ALPHA = 0.04


class HiddenFixes(NamedTuple):
    size: float = 0.0
    """How many whole cases the gain comes to."""
    wanted: WantedPairs | None = None
    """The pairs that are needed to tell."""


def find_hidden_fixes(cases: Sequence[CaseEvidence]) -> HiddenFixes:
    """Bets that the head does better on these cases, as gate/trends.py bets on the baseline."""
    log_winnings = 0.0
    net_gain = 0.0
    for rounds in range(1, _MOST_ROUNDS + 1):
        needed = max(rounds, _ROUNDS_TO_SHOW_A_GAIN)
        if any(len(case.fresh) < rounds for case in cases):
            return HiddenFixes(wanted={case.position: needed for case in cases if len(case.fresh) < needed})
        for case in cases:
            gain = _gain(case, rounds - 1)
            net_gain += gain
            log_winnings += log1p(_STAKE * gain)
        if log_winnings >= log(1 / _ALPHA):
            return HiddenFixes(net_gain / rounds)
        if rounds >= _ROUNDS_TO_SHOW_A_GAIN and net_gain < rounds / 4:
            break
    return HiddenFixes()


def _gain(case: CaseEvidence, index: int) -> float:
    before = passed(case.fresh[index].base)
    after = passed(case.fresh[index].head)
    if before is None or after is None:
        return 0.0
    return after - before
