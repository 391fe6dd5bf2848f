"""The two-stage test: a screen over all cases, then fresh samples of each case that went from pass to fail."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from msgspec.structs import replace

from promptjury.common.values import count, some_of
from promptjury.gate.statistics import ALPHA, Stratum, detectable_drop, p_worse
from promptjury.gate.totals import Totals
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.comparison import Change, Comparison, Confirmation, Draws
from promptjury.model.results import BaseResult, CaseResult

Answer = Literal["regressed", "flaky", "open", "undecided"]


def first_change(status: Outcome, base: BaseResult) -> Change:
    """What the screen alone says; confirmation may turn `flaky` into `regressed`."""
    if base.status in (None, "errored") or status == "errored":
        return "not_compared"
    return "unchanged" if status == base.status else "fixed" if status == "passed" else "flaky"


def confirm(drawn: Confirmation, flips: int) -> Answer:
    """The answer, as soon as no remaining sample could change it. Errored samples are missing ones."""
    base, head = drawn.base, drawn.head
    base_left, head_left = (drawn.planned - side.passed - side.failed - side.errored for side in (base, head))

    def significant(stratum: Stratum) -> bool:
        return p_worse([stratum]) <= ALPHA / flips

    if significant(Stratum(base.passed, base.failed + base_left, head.passed + head_left, head.failed)):
        return "regressed"
    if not significant(Stratum(drawn.planned, 0, 0, drawn.planned)):
        return "undecided"
    if not significant(Stratum(drawn.planned - base.failed, base.failed, head.passed, drawn.planned - head.passed)):
        return "flaky"
    return "open" if base_left or head_left else "undecided"


class Screen:
    """Gathers both sides of each case."""

    def __init__(self) -> None:
        self.flips: dict[int, tuple[str, Confirmation | None]] = {}
        """By position, the id and the confirmation of each case that went from pass to fail."""
        self.used_cache = False
        self.any_worse = False
        self._strata: list[Stratum] = []
        self._changes: Counter[Change] = Counter()
        self._skipped: Counter[str] = Counter()
        self._blind: Counter[str] = Counter()
        """Cases that may have regressed, as a further run would show."""
        self._unknowable: Counter[str] = Counter()
        """Those that no further run would settle. A few must not block every change; many would hide a bad one."""
        self._differing = self._at_stake = 0
        self._before, self._after = Totals(), Totals()

    def add(self, result: CaseResult) -> None:
        if not (base := result.base):
            return
        self._changes[change := first_change(result.status, base)] += 1
        if change == "not_compared" or base.status is None:
            self._skipped[base.skipped or ("it errored" if result.status == "errored" else "the baseline errored")] += 1
            if (base.status, result.status) == ("passed", "errored"):
                self._blind["passed on the baseline and errored now"] += 1
            elif (base.status, result.status) == ("errored", "failed"):
                if base.skipped:
                    self._unknowable["failed now, with no recording of the baseline"] += 1
                else:
                    self._blind["failed now and errored on the baseline"] += 1
            elif base.status == result.status == "errored" and not base.same_request:
                lasting = all(each.rejected for each in (*base.attempts, *result.attempts) if each.status == "errored")
                (self._unknowable if lasting else self._blind)["errored on both sides"] += 1
            return
        self._before.add(base.status, base.score, base.attempts or result.attempts)
        self._after.add(result.status, result.score, result.attempts)
        if change == "flaky":
            self.flips[result.position] = result.id, base.confirmation
        if not base.same_request:
            self._differing += 1
            self._at_stake += base.status == "passed"
            self._strata.append(stratum := Stratum(*_counts(base.attempts), *_counts(result.attempts)))
            self.any_worse |= stratum.base_passed * stratum.head_failed > stratum.base_failed * stratum.head_passed
            self.used_cache |= any(_was_cached(attempt) for attempt in (*base.attempts, *result.attempts))

    def p(self) -> Fraction:
        return p_worse(self._strata)

    def answers(self) -> dict[int, Answer]:
        return {position: confirm(drawn, len(self.flips)) for position, (_, drawn) in self.flips.items() if drawn}

    def conclude(self, comparison: Comparison, *, complete: bool) -> Comparison:
        """`complete` is false for a run that stopped early, whose screen and confirmation are unfinished."""
        answers, p = self.answers(), self.p()
        regressed = [self.flips[position][0] for position, answer in answers.items() if answer == "regressed"]
        compared = self._changes.total() - self._changes["not_compared"]
        result = replace(
            comparison,
            regressed=len(regressed),
            flaky=len(self.flips) - len(regressed),
            fixed=self._changes["fixed"],
            unchanged=self._changes["unchanged"],
            not_compared=dict(self._skipped),
            screen_p=float(p) if compared else None,
            screen_failed=p <= ALPHA and (complete or not self.used_cache),
            detectable_drop=None,
            before=self._before.summary() if compared else None,
            after=self._after.summary() if compared else None,
        )
        settled = sum(answer in ("regressed", "flaky") for answer in answers.values())
        undecided = len(answers if comparison.screen_only else self.flips) - settled
        against, blind, unknown = f"against {comparison.baseline}", self._blind, self._unknowable.total()
        if unknown and (unknown > compared or p_worse([*self._strata, *[Stratum(1, 0, 0, 1)] * unknown]) <= ALPHA):
            blind = blind + self._unknowable
        if regressed:
            result.status, result.reason = (
                "failed",
                f"{count(len(regressed), 'case')} regressed {against}: {some_of(regressed)}",
            )
        elif not complete:
            result.status, result.reason = "inconclusive", f"the comparison {against} was not finished"
        elif result.screen_failed:
            flipped = (
                f": {some_of([name for name, _ in self.flips.values()])} went from pass to fail" if self.flips else ""
            )
            result.status, result.reason = "failed", f"the suite got worse {against} (p = {float(p):.2g}){flipped}"
        elif blind or undecided:
            causes = [f"{count(n, 'case')} {what}" for what, n in blind.items()]
            causes += [f"{count(undecided, 'flip')} could be neither confirmed nor cleared"] * bool(undecided)
            result.status, result.reason = (
                "inconclusive",
                f"a regression {against} cannot be ruled out: {'; '.join(causes)}",
            )
        elif not compared:
            cause = "".join(f": {why}" for why, _ in self._skipped.most_common(1))
            result.status, result.reason = "inconclusive", f"no case could be compared {against}{cause}"
            result.reason += "; `--regression report` accepts that" * comparison.gating
        else:
            result.status, result.detectable_drop = "passed", detectable_drop(len(self.flips) + result.fixed)
            result.reason = f"no regression {against}; {self._reach(result)}"
        return result

    def _reach(self, result: Comparison) -> str:
        """What a comparison that found nothing could have found."""
        if not self._differing:
            return "every request is the same"
        if not self._at_stake:
            return "the baseline passes no case under today's assertions, so none could regress"
        drop = result.detectable_drop or 0
        seen = [] if result.screen_only else [f"any of {count(self._at_stake, 'passing case')} break outright"]
        seen += [f"a drop of {drop:,} in {count(self._differing, 'case')}"] if drop <= self._at_stake else []
        return f"it could have seen {', or '.join(seen)}" if seen else "there are too few cases to have seen one"


def draw(side: Draws, outcome: Outcome) -> None:
    setattr(side, outcome, getattr(side, outcome) + 1)


def _counts(attempts: Sequence[Attempt]) -> tuple[int, int]:
    statuses = [attempt.status for attempt in attempts]
    return statuses.count("passed"), statuses.count("failed")


def _was_cached(attempt: Attempt) -> bool:
    return attempt.origin == "cache" or any(
        call.origin == "cache" for each in attempt.assertions for call in each.judges
    )
