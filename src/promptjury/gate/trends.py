"""Did a group of cases get worse as a whole? Rounds of fresh samples settle that.

Each round runs some of the cases again on both sides. The evidence is a bet that the baseline does better on each
case, with a stake that is fixed before the round. If the two sides are alike the bet is fair, so the winnings reach
1/p with a chance of at most p, however many rounds there are (Ville's inequality).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import isclose, log, log1p, sqrt
from typing import Literal

from promptjury.common.values import mean
from promptjury.gate.evidence import CaseEvidence, WantedPairs
from promptjury.model.comparison import Sample, SamplePair

Measure = Callable[[Sample], float | None]
"""How well a sample did, where more is better. It is None where the sample does not say."""

_MOST_REPEATS = 24
_MOST_ROUNDS = 5
_MOST_ERRORS = 2
_MOST_STAKE = 0.6
_LEAST_STAKE_IN_ERRORS = 1.6
"""A round stakes at least as if its loss were this many standard errors. A smaller loss could not be shown anyway."""
_SHARE_THAT_REPEATS = 0.6
_BEYOND_OFFSET = 2.0
"""A loss of this many standard errors among the changed cases is more than the other cases could offset."""
_CASES_TO_SHOW_STEADINESS = 4
_PROGRESS_FOR_EACH_ROUND = 0.25
"""The rounds go on while the loss so far is this many standard errors for each of them."""

# How far the first run must lean before every case is run again, in cases and in standard errors.
_STEADY_LEAN = (3, 0.8)
_UNSTEADY_LEAN = (5, 1.2)
_PAIRS_TO_JUDGE_STEADINESS = 2

State = Literal["clear", "worse", "open", "errored"]
"""An `open` trend needs more samples. An `errored` one lost too many of them to tell."""


@dataclass
class Losses:
    """How much worse the head did than the baseline, by case. A gain is a negative loss."""

    by_case: dict[CaseEvidence, float] = field(default_factory=dict)

    @property
    def net(self) -> float:
        return sum(self.by_case.values())

    @property
    def squares(self) -> float:
        return sum(loss * loss for loss in self.by_case.values())

    @property
    def standard_errors(self) -> float:
        """How far the net loss is from none."""
        squares = self.squares
        return self.net / sqrt(squares) if squares else 0.0

    def equals(self, other: "Losses") -> bool:
        if self.by_case.keys() != other.by_case.keys():
            return False
        return all(isclose(loss, other.by_case[case]) for case, loss in self.by_case.items())


@dataclass
class Trend:
    """One measure over one group of cases."""

    cases: Sequence[CaseEvidence]
    measure: Measure
    first: Losses = field(init=False)
    """The losses of the first run, for the cases that changed in it."""

    def __post_init__(self) -> None:
        self.first = Losses()
        for case in self.cases:
            if loss := self.loss(case.first):
                self.first.by_case[case] = loss

    def loss(self, pair: SamplePair) -> float | None:
        before = self.measure(pair.base)
        after = self.measure(pair.head)
        if before is None or after is None:
            return None
        return before - after

    def first_run_repeats(self) -> bool:
        """Whether the changed cases that were run again lost about as much again."""
        first_net = 0.0
        fresh_net = 0.0
        for case, first_loss in self.first.by_case.items():
            fresh_loss = mean(self.loss(pair) for pair in case.fresh)
            if fresh_loss is not None:
                first_net += first_loss
                fresh_net += fresh_loss
        return fresh_net >= _SHARE_THAT_REPEATS * first_net

    @property
    def unit(self) -> float:
        """The size of a typical change. It is 1 where the measure is pass or fail."""
        return sqrt(self.first.squares / len(self.first.by_case))


@dataclass
class TrendResult:
    state: State
    wanted: WantedPairs
    losses: Losses
    """Each case's mean loss over its fresh samples."""
    rounds: int
    ran_every_case: bool
    """The first run's changes did not repeat, so the rounds went on to all of the cases."""


@dataclass
class TrendTest:
    """Plays a trend's rounds on the samples that there are, as far as they go."""

    trend: Trend
    alpha: float
    is_too_much: Callable[[Losses], bool]
    final: bool = False
    """No more samples will come, so a round goes ahead with the cases that have them."""
    shards: int = 1
    """The cases are one shard of this many, and show only that part of any lean."""

    _log_winnings: float = 0.0
    _rounds: int = 0
    _ran_every_case: bool = False
    _used: dict[CaseEvidence, list[float | None]] = field(default_factory=dict)
    """The loss in each fresh pair that has been played. It is None for a pair with an error."""

    def run(self) -> TrendResult:
        """Repeat the cases that changed, which is cheap. If they do not change again, run every case."""
        return self._repeat_changed_cases() or self._run_every_case()

    def _repeat_changed_cases(self) -> TrendResult | None:
        first = self.trend.first
        changed = list(first.by_case)
        history = [first]
        for repeat in range(_MOST_REPEATS):
            if result := self._play_round(changed, history):
                return result
            if repeat < _MOST_ERRORS and self._some_case_only_errored():
                continue
            so_far = self._mean_losses()
            if self._looks_worse() or so_far.net < _SHARE_THAT_REPEATS * first.net:
                return None
            if repeat and not self.is_too_much(so_far):
                # If the changes repeat exactly, the model is steady, and the other cases hide nothing.
                return self._result("clear") if so_far.equals(first) else None
        return self._result("clear")

    def _run_every_case(self) -> TrendResult:
        changed = self.trend.first.by_case
        lacking = [case for case in changed if len(case.fresh) < _PAIRS_TO_JUDGE_STEADINESS]
        if lacking and not self.final:
            return self._result("open", {case.position: _PAIRS_TO_JUDGE_STEADINESS for case in lacking})
        if not (self._looks_worse() or self._still_leans_worse()):
            return self._result("clear")

        self._ran_every_case = True
        cases = [case for case in self.trend.cases if not case.same_request]
        history = [self.trend.first]
        for number in range(1, _MOST_ROUNDS + 1):
            if result := self._play_round(cases, history):
                return result
            net = sum(losses.net for losses in history[1:])
            standard_error = sqrt(sum(losses.squares for losses in history[1:]))
            if net <= _PROGRESS_FOR_EACH_ROUND * number * standard_error / sqrt(self.shards):
                break
        return self._result("clear")

    def _still_leans_worse(self) -> bool:
        """Whether the first run leans worse, apart from the changes that flaky cases or a drifting model explain.

        The side that did better on a flaky case slips now and then. After drift it slips every time.
        """
        steady = Losses()
        not_drifted = Losses()
        for case, loss in self.trend.first.by_case.items():
            held = self._better_side_held(case, loss)
            if all(held):
                steady.by_case[case] = loss
            if any(held):
                not_drifted.by_case[case] = loss
        return self._leans(steady, *_STEADY_LEAN) or self._leans(not_drifted, *_UNSTEADY_LEAN)

    def _leans(self, losses: Losses, cases: int, standard_errors: float) -> bool:
        enough_cases = losses.net * self.shards >= cases * self.trend.unit
        return enough_cases and losses.standard_errors * sqrt(self.shards) >= standard_errors

    def _better_side_held(self, case: CaseEvidence, loss: float) -> list[bool]:
        """For the first few fresh samples of the side that did better, whether it did about as well again."""
        pairs = [case.first, *case.fresh[: _PAIRS_TO_JUDGE_STEADINESS + 1]]
        first, *fresh = [self.trend.measure(pair.base if loss > 0 else pair.head) for pair in pairs]
        assert first is not None
        return [value >= first - abs(loss) / 2 for value in fresh if value is not None]

    def _play_round(self, cases: Sequence[CaseEvidence], history: list[Losses]) -> TrendResult | None:
        """Bet on one more pair of each case, and add the round to `history`. Returns the result, if that ends it."""
        wanted = {}
        ready = []
        for case in cases:
            used = len(self._used.get(case, ()))
            if used < len(case.fresh):
                ready.append(case)
            else:
                wanted[case.position] = used + 1
        if wanted and not (self.final and ready):
            return self._result("open", wanted)

        unit = self.trend.unit
        stake = _stake(history, unit)
        losses = Losses()
        for case in ready:
            played = self._used.setdefault(case, [])
            loss = self.trend.loss(case.fresh[len(played)])
            played.append(loss)
            if loss:
                losses.by_case[case] = loss
                self._log_winnings += log1p(stake * max(min(loss / unit, 1), -1))
        history.append(losses)
        self._rounds += 1

        if self._looks_worse() and not self._others_could_offset():
            return self._result("worse")
        if self._has_too_many_errors():
            return self._result("errored")
        return None

    def _looks_worse(self) -> bool:
        return self._log_winnings >= log(1 / self.alpha) and self.is_too_much(self._mean_losses())

    def _others_could_offset(self) -> bool:
        """With a noisy model, the first run misses some real gains. Only a round over every case finds them."""
        if self._ran_every_case:
            return False
        losses = self._mean_losses()
        is_steady = losses.equals(self.trend.first) and len(losses.by_case) >= _CASES_TO_SHOW_STEADINESS
        return not is_steady and losses.standard_errors < _BEYOND_OFFSET

    def _mean_losses(self) -> Losses:
        """A gain in the first run stands until fresh samples say otherwise. A loss counts only once they show it."""
        losses = Losses({case: loss for case, loss in self.trend.first.by_case.items() if loss < 0})
        for case, played in self._used.items():
            if any(played) or case in losses.by_case:
                loss = mean(played)
                if loss is not None:
                    losses.by_case[case] = loss
        return losses

    def _some_case_only_errored(self) -> bool:
        return any(played.count(None) == len(played) for played in self._used.values())

    def _has_too_many_errors(self) -> bool:
        errors = sum(played.count(None) for played in self._used.values())
        return errors > _MOST_ERRORS and 2 * errors > sum(map(len, self._used.values()))

    def _result(self, state: State, wanted: WantedPairs | None = None) -> TrendResult:
        return TrendResult(state, wanted or {}, self._mean_losses(), self._rounds, self._ran_every_case)


def _stake(history: Sequence[Losses], unit: float) -> float:
    """About the stake that would have won the most so far."""
    net = sum(losses.net for losses in history) / unit
    squares = sum(losses.squares for losses in history) / unit**2
    least = min(_LEAST_STAKE_IN_ERRORS / sqrt(squares / len(history)), 0.5)
    return min(max(net / (squares + 1), least), _MOST_STAKE)
