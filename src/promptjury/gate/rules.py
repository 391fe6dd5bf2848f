"""The threshold and the policy's rules.

Errors leave a measure somewhere between a worst and a best value. A rule is decided only where both agree.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from promptjury.common.values import as_text, count
from promptjury.gate.classification import ClassTally
from promptjury.gate.metadata import groups_of, has_values
from promptjury.gate.statistics import exact
from promptjury.model import figures
from promptjury.model.attempt import Outcome
from promptjury.model.gate import Rule
from promptjury.model.results import CaseResult
from promptjury.model.summary import Check, CheckStatus, Summary


@dataclass(frozen=True)
class Measured:
    """What the cases that count toward the checks add up to."""

    summary: Summary
    known_cost: Decimal
    classes: ClassTally
    some_left_out: bool
    """Some cases were not selected, or are known failures. A rule that is left with no case is then skipped."""


class RuleTally:
    """Gathers one rule's evidence, a case at a time."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._groups: dict[str, Counter[Outcome]] = defaultdict(Counter)
        self._scores: Counter[float | None] = Counter()

    def add(self, result: CaseResult) -> None:
        rule = self._rule
        if rule.metric:
            for attempt in result.attempts:
                self._scores.update(each.score for each in attempt.assertions if rule.metric in (each.label, each.type))
        elif rule.metadata:
            if has_values(result.metadata, rule.metadata):
                self._groups[""][result.status] += 1
        elif rule.group_by:
            for group in groups_of(result.metadata, rule.group_by):
                self._groups[group][result.status] += 1

    def checks(self, measured: Measured) -> Iterator[Check]:
        rule = self._rule
        summary = measured.summary
        if not summary.total:
            yield _check(rule, "skipped", None, "skipped, as every case is a known failure")
            return
        match rule.type:
            case "overall_pass_rate":
                yield _pass_rate_check(rule, summary.passed, summary.errored, summary.total)
            case "metadata_pass_rate":
                yield from self._group_checks(measured)
            case "evaluator_score":
                yield self._score_check(measured)
            case "total_cost_usd":
                yield _cost_check(rule, summary, measured.known_cost)
            case "average_latency_ms":
                yield _latency_check(rule, summary)
            case "macro_f1":
                yield _f1_check(rule, measured.classes)

    def _group_checks(self, measured: Measured) -> Iterator[Check]:
        rule = self._rule
        wanted = ", ".join(f"{key}={as_text(value)}" for key, value in (rule.metadata or {}).items())
        if not self._groups:
            yield _without_cases(rule, f"the metadata {wanted or rule.group_by}", measured)
        for group, outcomes in sorted(self._groups.items()):
            check = _pass_rate_check(rule, outcomes["passed"], outcomes["errored"], outcomes.total())
            if rule.group_by:
                check.id += f"[{group}]"
                check.reason = f"{rule.group_by}={group}: {check.reason}"
            else:
                check.reason = f"{wanted}: {check.reason}"
            yield check

    def _score_check(self, measured: Measured) -> Check:
        rule = self._rule
        total = self._scores.total()
        if not total:
            return _without_cases(rule, f"the assertion {rule.metric}", measured)

        points = Fraction(0)
        for score, results in self._scores.items():
            # The limit turns 66.666... back into the two thirds that it stands for.
            points += Fraction(score or 0).limit_denominator(10**6) * results
        missing = self._scores[None]
        status = _status_between(points / total, (points + 100 * missing) / total, rule)

        mean = points / (total - missing) if total > missing else None
        shown = "no score" if mean is None else f"mean score {_shown(mean, rule, places=1)}"
        covered = f"{total - missing:,} of {count(total, 'result')}"
        reason = f"{rule.metric}: {shown} over {covered}, against a minimum of {rule.minimum:g}"
        return _check(rule, status, mean, reason)


def _without_cases(rule: Rule, needed: str, measured: Measured) -> Check:
    if measured.some_left_out:
        return _check(rule, "skipped", None, f"skipped, as no case that counts in this run has {needed}")
    return _check(rule, "inconclusive", None, f"no case has {needed}")


def _pass_rate_check(rule: Rule, passed: int, errored: int, total: int) -> Check:
    rate = Fraction(passed, total)
    status = _status_between(rate, Fraction(passed + errored, total), rule)
    measure = f"{passed:,} of {total:,} passed ({figures.percent(rate)})"
    bound = f"the minimum of {100 * (rule.minimum or 0):g}%"
    if status == "inconclusive":
        return _check(rule, status, rate, f"{measure}, and {count(errored, 'errored case')} could decide {bound}")
    if status == "passed":
        return _check(rule, status, rate, f"{measure}, meeting {bound}")
    rounds_up_to_it = figures.rounded(100 * rate) >= figures.rounded(100 * exact(rule.minimum or 0))
    return _check(rule, status, rate, f"{measure}, {'just below' if rounds_up_to_it else 'below'} {bound}")


def _cost_check(rule: Rule, summary: Summary, known_cost: Decimal) -> Check:
    cost = Fraction(known_cost)
    bound = f"the maximum of ${Decimal(str(rule.maximum)):f}"
    spent = f"${known_cost.normalize():f}"
    if cost > exact(rule.maximum or 0):
        if summary.total_cost_usd is None:
            spent += " or more"
        return _check(rule, "failed", cost, f"the cost, {spent}, is over {bound}")
    if summary.total_cost_usd is None:
        return _check(rule, "inconclusive", None, "the cost is unknown; give the provider a `pricing`")
    if unanswered := _unanswered(summary):
        return _check(rule, "inconclusive", cost, f"the cost is {spent} without {unanswered}")
    return _check(rule, "passed", cost, f"the cost, {spent}, is within {bound}")


def _latency_check(rule: Rule, summary: Summary) -> Check:
    if not summary.timed:
        return _check(rule, "inconclusive", None, "no call succeeded, so latency cannot be measured")
    mean = Fraction(summary.total_latency_ms, summary.timed)
    is_within = mean <= exact(rule.maximum or 0)
    measure = f"mean latency over {count(summary.timed, 'call')}, {figures.rounded(mean):,.1f} ms"
    reason = f"{measure}, is {'within' if is_within else 'over'} the maximum of {rule.maximum:,g} ms"
    if unanswered := _unanswered(summary):
        return _check(rule, "inconclusive", mean, f"{reason}, without {unanswered}")
    return _check(rule, "passed" if is_within else "failed", mean, reason)


def _unanswered(summary: Summary) -> str | None:
    cases = summary.total - summary.answered
    return f"{count(cases, 'case')} that got no reply" if cases else None


def _f1_check(rule: Rule, classes: ClassTally) -> Check:
    worst, best = classes.macro_f1_range()
    status = _status_between(worst, best, rule) if classes.answered else "inconclusive"
    measure = f"macro F1 is {_shown(worst, rule, places=3)}"
    if classes.unanswered:
        measure += f", with {count(classes.unanswered.total(), 'case')} that got no reply as wrong"
    return _check(rule, status, worst, f"{measure}, against a minimum of {rule.minimum:g}")


def _status_between(worst: Fraction, best: Fraction, rule: Rule) -> CheckStatus:
    minimum = exact(rule.minimum or 0)
    if worst >= minimum:
        return "passed"
    return "failed" if best < minimum else "inconclusive"


def _check(rule: Rule, status: CheckStatus, measured: Fraction | None, reason: str) -> Check:
    return Check(
        id=rule.id,
        type=rule.type,
        status=status,
        measured=None if measured is None else float(measured),
        minimum=rule.minimum,
        maximum=rule.maximum,
        reason=reason,
        source=rule.source,
    )


def _shown(number: Fraction, rule: Rule, places: int) -> str:
    """The rounded figure. A miss that rounds up to the minimum says so."""
    rounded = figures.rounded(number, places)
    if number < exact(rule.minimum or 0) <= exact(rounded):
        return f"just under {rounded:g}"
    return f"{rounded:g}"
