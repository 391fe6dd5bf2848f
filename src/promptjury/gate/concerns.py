"""What a comparison looks at besides single cases: the whole suite, its parts, its scores, its cost and its latency."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from math import sqrt
from typing import Literal

from promptjury.common.values import mean
from promptjury.gate.evidence import CaseEvidence
from promptjury.gate.statistics import chance_of_fewer_passes, chance_of_loss
from promptjury.gate.trends import Losses, Measure, Trend
from promptjury.model import figures
from promptjury.model.comparison import BrokenRule, Sample
from promptjury.model.gate import RegressionRules

PartKind = Literal["assertion", "class", "slice"]

_WHOLE_SUITE_LEAN = 0.2
_PART_SIGNIFICANCE = 0.05
_FEWEST_CHANGES = 5
"""Fewer changed cases cannot be significant, whichever way they changed."""
_LEAST_EXCESS = 0.4


def exceeds_allowance(lost: float, gained: float) -> bool:
    """An edit that fixes f cases may break f + 2√f. Part of a case is needed beyond that, as both are estimates."""
    return lost - (gained + 2 * sqrt(gained)) >= _LEAST_EXCESS


class Concern(ABC):
    """One way in which a group of cases can get worse."""

    subject: str
    """What it is about, as the subject of a sentence."""
    trend: Trend

    @abstractmethod
    def is_suspect(self) -> bool:
        """Whether the first run gives a reason to draw fresh samples."""

    def can_be_significant(self) -> bool:
        """One that cannot is no risk of a false alarm, so corrections leave it out (Tarone's method)."""
        return len(self.trend.first.by_case) >= _FEWEST_CHANGES

    def chance_of_first_run(self) -> float:
        """How often chance alone would make the first run look this bad."""
        return chance_of_loss(list(self.trend.first.by_case.values()))

    def is_suspect_in_shard(self) -> bool:
        """A shard cannot see the whole suite, so it draws samples on less reason."""
        return self.trend.first.net > 0

    @abstractmethod
    def is_too_much(self, losses: Losses) -> bool:
        """Whether these losses break the rule, given that they are not chance."""

    @abstractmethod
    def broken_rule(self, losses: Losses, baseline: str) -> BrokenRule: ...


class WholeSuite(Concern):
    subject = "the pass rate"

    def __init__(self, cases: Sequence[CaseEvidence]) -> None:
        self.trend = Trend(cases, passed)

    def is_suspect(self) -> bool:
        return self.trend.first.standard_errors >= _WHOLE_SUITE_LEAN

    def chance_of_first_run(self) -> float:
        """With `sampling`, each attempt is evidence of its own."""
        samples = [case.first_samples for case in self.trend.cases if case.first_samples]
        return chance_of_fewer_passes(samples) if samples else super().chance_of_first_run()

    def is_too_much(self, losses: Losses) -> bool:
        # Only a gain that the first run shows too earns an allowance. Others may be chance, and offset one for one.
        first = self.trend.first.by_case
        fixed = -sum(loss for case, loss in losses.by_case.items() if loss < 0 and first.get(case, 0) < 0)
        return exceeds_allowance(losses.net + fixed, fixed)

    def broken_rule(self, losses: Losses, baseline: str) -> BrokenRule:
        return BrokenRule("overall", f"the suite got worse overall against {baseline}")


class Part(Concern):
    """One assertion, one expected class or one slice."""

    def __init__(self, kind: PartKind, name: str, trend: Trend) -> None:
        self.kind = kind
        self.name = name
        self.subject = f"the {kind} {name}"
        self.trend = trend
        self.parts_tested = 1

    def is_suspect(self) -> bool:
        if self.trend.first.net < _FEWEST_CHANGES - 1:
            return False
        # Fresh samples may show more than the first run did, so a near miss is looked into.
        return self.chance_of_first_run() <= min(0.07, 5 * _PART_SIGNIFICANCE / self.parts_tested)

    def is_too_much(self, losses: Losses) -> bool:
        # Cases are the unit here, so one broken case is never significant, however often it is sampled.
        return chance_of_loss(list(losses.by_case.values())) <= _PART_SIGNIFICANCE / self.parts_tested

    def broken_rule(self, losses: Losses, baseline: str) -> BrokenRule:
        return BrokenRule("part", f"{self.subject} got worse against {baseline}")


class Score(Concern):
    """The mean score of one assertion, or of several that are taken together."""

    def __init__(self, name: str, trend: Trend, max_drop: float) -> None:
        self.name = name
        self.subject = f"the score of {name}"
        self.trend = trend
        self.can_fail = False
        self._max_drop = max_drop

    @cached_property
    def first_scores(self) -> list[tuple[float, float]]:
        """Each case's score before and after."""
        measure = self.trend.measure
        return [(measure(case.first.base) or 0, measure(case.first.head) or 0) for case in self.trend.cases]

    @cached_property
    def is_graded(self) -> bool:
        """Scores that are all 0 or 100 say no more than the passes do."""
        return any(0 < score < 100 for scores in self.first_scores for score in scores)

    def can_be_significant(self) -> bool:
        return self.can_fail and super().can_be_significant()

    def is_suspect(self) -> bool:
        return self.can_fail and self.is_too_much(self.trend.first)

    def is_suspect_in_shard(self) -> bool:
        return self.can_fail and self._drop(self.trend.first) > self._max_drop / 2

    def is_too_much(self, losses: Losses) -> bool:
        return figures.rounded(self._drop(losses), 2) > self._max_drop

    def broken_rule(self, losses: Losses, baseline: str) -> BrokenRule:
        drop = figures.rounded(self._drop(losses))
        points = f"{drop:g}" if drop > self._max_drop else f"just over {self._max_drop:g}"
        fell = f"the mean score of {self.name} fell by {points} points against {baseline}"
        return BrokenRule("score", f"{fell}, and `max_score_drop` allows {self._max_drop:g}")

    def _drop(self, losses: Losses) -> float:
        return losses.net / len(self.trend.cases)


class Increase(Concern):
    """The candidate's cost or latency."""

    def __init__(self, rule: Literal["cost", "latency"], cases: Sequence[CaseEvidence], max_increase: float) -> None:
        self.subject = f"the {rule}"
        self.remedy = " (give the provider a `pricing`)" if rule == "cost" else ""
        self.trend = Trend(cases, _cheapness if rule == "cost" else _quickness)
        self._rule: Literal["cost", "latency"] = rule
        self._max_increase = max_increase

    @property
    def is_measured(self) -> bool:
        return all(self.trend.loss(case.first) is not None for case in self.trend.cases if not case.same_request)

    def is_suspect(self) -> bool:
        return self.is_too_much(self.trend.first)

    def is_suspect_in_shard(self) -> bool:
        first = self.trend.first
        return first.net > self._max_increase / 2 * self._baseline_total(first)

    def is_too_much(self, losses: Losses) -> bool:
        return losses.net > 0 and losses.net > self._max_increase * self._baseline_total(losses) * (1 + 1e-9)

    def broken_rule(self, losses: Losses, baseline: str) -> BrokenRule:
        before = self._baseline_total(losses)
        rise = f"by {figures.percent(losses.net / before)}" if before else "from nothing"
        allowed = figures.percent(self._max_increase)
        reason = f"{self.subject} rose {rise} against {baseline}, and `max_{self._rule}_increase` allows {allowed}"
        return BrokenRule(self._rule, reason)

    def _baseline_total(self, losses: Losses) -> float:
        """Fresh losses are set against fresh samples of the baseline, as the provider may have slowed down since."""
        total = 0.0
        for case in self.trend.cases:
            pairs = case.fresh if case.fresh and losses is not self.trend.first else [case.first]
            values = [value for pair in pairs if (value := self.trend.measure(pair.base)) is not None]
            total -= sum(values) / len(values) if values else 0
        return total


def passed(sample: Sample) -> float | None:
    return None if sample.status == "errored" else float(sample.status == "passed")


def _cheapness(sample: Sample) -> float | None:
    return None if sample.cost_usd is None else -sample.cost_usd


def _quickness(sample: Sample) -> float | None:
    return None if sample.latency_ms is None else -sample.latency_ms


def _assertion_passed(name: str) -> Measure:
    return lambda sample: sample.passed.get(name)


def _mean_score(names: set[str]) -> Measure:
    return lambda sample: mean(score for name, score in sample.scores.items() if name in names)


def find_parts(cases: Sequence[CaseEvidence]) -> list[Part]:
    groups: dict[tuple[PartKind, str], list[CaseEvidence]] = {}
    for case in cases:
        for name in case.first.head.passed.keys() & case.first.base.passed.keys():
            groups.setdefault(("assertion", name), []).append(case)
        if case.expected_class is not None:
            groups.setdefault(("class", case.expected_class), []).append(case)
        for name in case.slices:
            groups.setdefault(("slice", name), []).append(case)

    assertions = [key for key in groups if key[0] == "assertion"]
    if len(assertions) == 1:
        # A lone assertion is the whole suite over again.
        del groups[assertions[0]]

    parts = []
    for (kind, name), members in sorted(groups.items(), key=lambda group: group[0]):
        measure = _assertion_passed(name) if kind == "assertion" else passed
        parts.append(Part(kind, name, Trend(members, measure)))

    testable = sum(part.can_be_significant() for part in parts)
    for part in parts:
        part.parts_tested = max(testable, 1)
    return parts


def find_scores(cases: Sequence[CaseEvidence], rules: RegressionRules) -> list[Score]:
    groups: dict[str, list[CaseEvidence]] = {}
    for case in cases:
        for name in case.first.head.scores:
            if name in case.first.base.scores:
                groups.setdefault(name, []).append(case)

    scores = []
    rare_names = set()
    for name, members in groups.items():
        score = Score(name, Trend(members, _mean_score({name})), rules.max_score_drop)
        scores.append(score)
        has_weight = any(name in case.first.head.passed for case in members)
        if not (has_weight and score.is_graded):
            continue
        if len(members) >= min(_FEWEST_CHANGES, len(cases) / 2):
            score.can_fail = True
        else:
            rare_names.add(name)

    if rare_names:
        # Any real edit lowers the score of some case, so assertions that only a few cases have are judged together.
        measure = _mean_score(rare_names)
        members = [case for case in cases if None not in (measure(case.first.base), measure(case.first.head))]
        together = Score("the cases' own assertions", Trend(members, measure), rules.max_score_drop)
        together.can_fail = True
        scores.append(together)
    return scores


def find_increases(cases: Sequence[CaseEvidence], rules: RegressionRules) -> list[Increase]:
    increases = []
    if rules.max_cost_increase is not None:
        increases.append(Increase("cost", cases, rules.max_cost_increase))
    if rules.max_latency_increase is not None:
        increases.append(Increase("latency", cases, rules.max_latency_increase))
    return increases
