"""From a judge's verdicts on pairs of outputs to which side is better."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction
from math import comb

from msgspec.structs import replace

from promptjury.common.values import count
from promptjury.gate.statistics import wilson
from promptjury.model.figures import percent, rounded
from promptjury.model.preference import Preference
from promptjury.model.results import CaseResult
from promptjury.model.transcript import total_cost

DEFAULT_ALPHA = 0.025


class PreferenceTally:
    """`alpha` is the accepted chance of calling the head worse where the two sides are equally good."""

    def __init__(self, preference: Preference, alpha: float | Fraction = DEFAULT_ALPHA) -> None:
        self._preference = preference
        self._alpha = alpha
        self._outcomes: Counter[str] = Counter()
        self._identical = 0
        self._order_decided = 0
        self._cost: Decimal | None = Decimal(0)

    def add(self, result: CaseResult) -> None:
        verdict = result.preference
        if verdict is None:
            return
        self._outcomes[verdict.outcome] += 1
        if verdict.identical:
            self._identical += 1
        if len(set(verdict.choices)) > 1:
            self._order_decided += 1
        self._cost = total_cost([self._cost, *(call.cost_usd for call in verdict.judges)])

    def result(self) -> Preference:
        wins = self._outcomes["win"]
        losses = self._outcomes["loss"]
        decided = wins + losses
        preference = replace(
            self._preference,
            wins=wins,
            ties=self._outcomes["tie"],
            losses=losses,
            errored=self._outcomes["errored"],
            identical=self._identical,
            order_decided=self._order_decided,
            win_rate=rounded(Fraction(wins, decided), 4) if decided else None,
            win_rate_interval=wilson(wins, decided),
            cost_usd=self._cost,
        )
        self._conclude(preference)
        preference.reason = _describe(preference)
        return preference

    def _conclude(self, preference: Preference) -> None:
        """An errored pair might have gone either way, so a conclusion must hold whichever way it went."""
        wins = preference.wins
        losses = preference.losses
        errored = preference.errored
        if self._is_ahead(losses, wins + errored):
            preference.outcome = "worse"
        elif self._is_ahead(wins, losses + errored):
            preference.outcome = "better"
        elif self._is_ahead(losses + errored, wins) or not wins + losses + preference.ties:
            preference.outcome = "unknown"
        else:
            preference.outcome = "same"

    def _is_ahead(self, leader: int, other: int) -> bool:
        """The one-sided sign test. Ties carry no evidence either way."""
        if leader <= other:
            return False
        tosses = leader + other
        ways = comb(tosses, leader)
        tail = 0
        for heads in range(leader, tosses + 1):
            tail += ways
            ways = ways * (tosses - heads) // (heads + 1)
        return Fraction(tail, 2**tosses) <= self._alpha


def _describe(preference: Preference) -> str:
    headline = {
        "better": "the judge prefers the new outputs",
        "worse": "the judge prefers the baseline's outputs",
        "same": "the judge shows no clear preference",
        "unknown": "too few pairs were judged to tell which side is better",
    }[preference.outcome]
    counts = [count(preference.wins, "win"), count(preference.ties, "tie"), count(preference.losses, "loss", "losses")]
    if preference.errored:
        counts.append(count(preference.errored, "error"))
    sentence = f"{headline}: {', '.join(counts)}"
    if preference.win_rate is not None:
        low, high = map(percent, preference.win_rate_interval)
        share = percent(Fraction(preference.wins, preference.wins + preference.losses))
        sentence += f" ({share} of the decided pairs won, 95% CI {low} to {high})"
    if preference.order_decided:
        sentence += f"; in {count(preference.order_decided, 'tie')}, the choice changed with the order of the outputs"
    return sentence
