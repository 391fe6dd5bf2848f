"""The threshold and the policy's rules. Each is measured at its worst and its best, as errors leave it between."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from promptjury.common.values import MISSING, as_text, count, dig, same
from promptjury.gate.classification import ClassTally
from promptjury.gate.statistics import exact
from promptjury.model.gate import Rule
from promptjury.model.results import CaseResult
from promptjury.model.summary import Check, Summary


class RuleTally:
    """Gathers one rule's evidence, a case at a time."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self._groups: dict[str, Counter[str]] = defaultdict(Counter)
        self._scores: Counter[float | None] = Counter()

    def add(self, result: CaseResult) -> None:
        rule = self.rule
        if rule.metric:
            graded = (assertion for attempt in result.attempts for assertion in attempt.assertions)
            self._scores.update(each.score for each in graded if rule.metric in (each.label, each.type))
        elif rule.metadata:
            if all(_matches(_metadata(result, key), value) for key, value in rule.metadata.items()):
                self._groups[""][result.status] += 1
        elif rule.group_by and (group := _metadata(result, rule.group_by)) not in (MISSING, None, ""):
            for name in {as_text(each) for each in (group if isinstance(group, list) else [group])}:
                self._groups[name][result.status] += 1

    def checks(self, summary: Summary, known_cost: Decimal, classes: ClassTally) -> Iterator[Check]:
        rule = self.rule
        match rule.type:
            case "overall_pass_rate":
                yield pass_rate_check(rule, summary.passed, summary.errored, summary.total)
            case "metadata_pass_rate":
                yield from self._group_checks()
            case "evaluator_score":
                yield self._score_check()
            case "total_cost_usd":
                yield _cost_check(rule, summary, known_cost)
            case "average_latency_ms":
                yield _latency_check(rule, summary)
            case "macro_f1":
                yield _f1_check(rule, classes)

    def _group_checks(self) -> Iterator[Check]:
        rule = self.rule
        wanted = ", ".join(f"{key}={as_text(value)}" for key, value in (rule.metadata or {}).items())
        if not self._groups:
            yield _check(rule, "inconclusive", None, f"no case has the metadata {wanted or rule.group_by}")
        for name, counts in sorted(self._groups.items()):
            check = pass_rate_check(rule, counts["passed"], counts["errored"], counts.total())
            check.id += f"[{name}]" if name else ""
            check.reason = f"{wanted or f'{rule.group_by}={name}'}: {check.reason}"
            yield check

    def _score_check(self) -> Check:
        rule, total, missing = self.rule, self._scores.total(), self._scores[None]
        if not total:
            return _check(rule, "inconclusive", None, f"no case has the assertion {rule.metric}")
        # The limit turns 66.666... back into the two thirds that it stands for.
        points = sum(
            (Fraction(score).limit_denominator(10**6) * n for score, n in self._scores.items() if score), Fraction(0)
        )
        status = _between(points / total, (points + 100 * missing) / total, rule)
        mean = points / (total - missing) if total > missing else None
        shown = "no score" if mean is None else f"mean score {_shown(mean, rule, 2)}"
        covered = f"{total - missing:,} of {count(total, 'result')}"
        return _check(
            rule, status, mean, f"{rule.metric}: {shown} over {covered}, against a minimum of {rule.minimum:g}"
        )


def pass_rate_check(rule: Rule, passed: int, errored: int, total: int) -> Check:
    rate = Fraction(passed, total)
    status = _between(rate, Fraction(passed + errored, total), rule)
    measure, bound = (
        f"{passed:,} of {total:,} passed ({_shown(rate, rule, 1, scale=100)}%)",
        f"the minimum of {100 * (rule.minimum or 0):g}%",
    )
    if status == "inconclusive":
        return _check(rule, status, rate, f"{measure}, and {count(errored, 'errored case')} could decide {bound}")
    return _check(rule, status, rate, f"{measure}, {'meeting' if status == 'passed' else 'below'} {bound}")


def _cost_check(rule: Rule, summary: Summary, known: Decimal) -> Check:
    bound, spent = f"the maximum of ${Decimal(str(rule.maximum)):f}", f"${known.normalize():f}"
    if Fraction(known) > exact(rule.maximum or 0):
        return _check(
            rule,
            "failed",
            Fraction(known),
            f"the cost, {spent}{' or more' * (summary.total_cost_usd is None)}, is over {bound}",
        )
    if summary.total_cost_usd is None:
        return _check(rule, "inconclusive", None, "the cost is unknown; give the provider a `pricing`")
    if unanswered := summary.total - summary.answered:
        return _check(
            rule,
            "inconclusive",
            Fraction(known),
            f"the cost is {spent} without {count(unanswered, 'case')} that got no reply",
        )
    return _check(rule, "passed", Fraction(known), f"the cost, {spent}, is within {bound}")


def _latency_check(rule: Rule, summary: Summary) -> Check:
    if not summary.timed:
        return _check(rule, "inconclusive", None, "no call succeeded, so latency cannot be measured")
    mean = Fraction(summary.total_latency_ms, summary.timed)
    within = mean <= exact(rule.maximum or 0)
    measure = f"mean latency over {count(summary.timed, 'call')}, {float(mean):,.1f} ms"
    reason = f"{measure}, is {'within' if within else 'over'} the maximum of {rule.maximum:,g} ms"
    if unanswered := summary.total - summary.answered:
        return _check(rule, "inconclusive", mean, f"{reason}, without {count(unanswered, 'case')} that got no reply")
    return _check(rule, "passed" if within else "failed", mean, reason)


def _f1_check(rule: Rule, classes: ClassTally) -> Check:
    low, high = classes.macro_f1_range()
    unanswered = f", with {count(classes.unanswered.total(), 'case')} that got no reply as wrong" * bool(
        classes.unanswered
    )
    status = _between(low, high, rule) if classes.answered else "inconclusive"
    return _check(
        rule, status, low, f"macro F1 is {_shown(low, rule, 3)}{unanswered}, against a minimum of {rule.minimum:g}"
    )


def _between(worst: Fraction, best: Fraction, rule: Rule) -> Literal["passed", "failed", "inconclusive"]:
    minimum = exact(rule.minimum or 0)
    return "passed" if worst >= minimum else "failed" if best < minimum else "inconclusive"


def _check(
    rule: Rule, status: Literal["passed", "failed", "inconclusive"], measured: Fraction | None, reason: str
) -> Check:
    value = None if measured is None else float(measured)
    return Check(
        id=rule.id,
        type=rule.type,
        status=status,
        measured=value,
        minimum=rule.minimum,
        maximum=rule.maximum,
        reason=reason,
        source=rule.source,
    )


def _shown(number: Fraction, rule: Rule, places: int, scale: int = 1) -> str:
    """Rounded, but never so that a miss reads as the minimum itself."""
    minimum, rounded = exact(rule.minimum or 0) * scale, round(number * scale, places)
    return f"{float(rounded - Fraction(1, 10**places) if number * scale < minimum <= rounded else rounded):g}"


def _metadata(result: CaseResult, key: str) -> Any:
    return result.metadata[key] if key in result.metadata else dig(result.metadata, key)


def _matches(actual: Any, wanted: Any) -> bool:
    """A list of tags matches any of its members, and a CSV cell the value that it spells."""
    if isinstance(actual, list) and not isinstance(wanted, list):
        return any(_matches(member, wanted) for member in actual)
    return same(actual, wanted) or (
        isinstance(actual, str) and not isinstance(wanted, str) and actual.lower() == as_text(wanted)
    )
