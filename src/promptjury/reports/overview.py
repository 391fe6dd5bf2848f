"""The one answer for a whole report: what got worse, which cases, and what changed.

The console, the comment and the page all lead with it. It is plain text, which each format escapes in its own way.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.comparison import Comparison, Difference
from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.reports import phrases
from promptjury.reports.cases import WORSE_THAN_BASELINE, CaseState, CaseStates, severity
from promptjury.reports.edits import Passage, changed_passages
from promptjury.reports.net_change import overall_change

MOST_CASES = 50
"""How many cases of each run the overview keeps."""

Tone = Literal["passed", "failed", "warning", "ungated"]
_URGENCY = {"failed": 0, "inconclusive": 1, "passed": 2, "ungated": 2}
_TONES: dict[str, Tone] = {"passed": "passed", "failed": "failed", "inconclusive": "warning", "ungated": "ungated"}
_OUTCOMES = {"better": "better than", "mixed": "a mixed result against", "same": "no regression against"}


class Finding(NamedTuple):
    """A case that deserves a look."""

    run: Run
    result: CaseResult
    state: CaseState


class RunFindings(NamedTuple):
    worst: list[Finding]
    """At most `MOST_CASES`, worst first."""
    counts: Counter[CaseState]
    """All of the run's findings."""


class RunRow(NamedTuple):
    """A line of the table of runs. A cell is empty where it does not apply."""

    run: Run
    tone: Tone
    title: str
    verdict: str
    passed: str
    change: str
    note: str


class Edit(NamedTuple):
    """One change of a prompt, which several runs may share."""

    runs: list[Run]
    diff: str
    passages: list[Passage]


class Overview:
    """Each part is worked out when it is first read, and only once."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.runs = sorted(report.runs, key=_urgency)
        """Worst first."""

    @cached_property
    def heading(self) -> str:
        """The status. A green one also says whatever would make it misleading on its own."""
        if not self._reservations:
            return self.report.status
        return f"{self.report.status}, but {' and '.join(self._reservations)}"

    @property
    def tone(self) -> Tone:
        return "warning" if self._reservations else _TONES[self.report.status]

    @cached_property
    def _reservations(self) -> list[str]:
        if self.report.exit_code:
            return []
        worse = [run for run in self.runs if _got_worse(run)]
        not_compared = {run.suite for run in self.runs if why_not_compared(run)}
        reservations = []
        if worse:
            reservations.append(f"{count(len(worse), 'run')} got worse")
        if not_compared:
            reservations.append(f"{count(len(not_compared), 'suite was', 'suites were')} not compared")
        if any(run.comparison and run.comparison.loosened for run in self.runs):
            reservations.append("the gate was loosened")
        elif any(run.project_loosened for run in self.runs):
            reservations.append("what is tested has changed")
        return reservations

    @cached_property
    def answer(self) -> str:
        """Why the report has its status, as one phrase."""
        status = self.report.status
        deciding = [run for run in self.runs if run.status == status]
        if len(self.runs) < 2:
            return _answer_of(self.runs[0]) if self.runs else "no suite ran"
        regressed = [run.comparison.regressed for run in deciding if run.comparison and _regressions_fail(run)]
        if regressed:
            others = len(deciding) - len(regressed)
            rest = f", and {count(others, 'more run')} failed" if others else ""
            some = f"{len(regressed):,} of " if len(regressed) < len(self.runs) else ""
            return f"{count(sum(regressed), 'case')} regressed in {some}{len(self.runs):,} runs{rest}"
        if status == "passed":
            ungated = len(self.runs) - len(deciding)
            rest = f", and nothing gates {ungated:,} more" if ungated else ""
            return f"{count(len(deciding), 'run')} passed{rest}"
        if status == "ungated":
            return f"nothing gates any of the {len(deciding):,} runs"
        if len(deciding) == 1:
            return f"{phrases.title(deciding[0])}: {deciding[0].reason}"
        return f"{len(deciding):,} of {len(self.runs):,} runs {'failed' if status == 'failed' else 'are inconclusive'}"

    @cached_property
    def net_change(self) -> Difference | None:
        """The change in the pass rate, over the compared cases of all runs."""
        return overall_change(self.report.runs)

    @cached_property
    def change(self) -> str:
        """The net change as a sentence. It is empty if nothing was compared."""
        comparisons = [run.comparison for run in self.runs if run.comparison and run.comparison.net_change]
        if not self.net_change:
            return ""
        return (
            f"Pass rate against {phrases.baseline_name(comparisons[0])}: {figures.difference(self.net_change)}"
            f" over {count(self.net_change.cases, 'case')}; {phrases.changed_cases(*comparisons)}."
        )

    @cached_property
    def rows(self) -> list[RunRow]:
        return [_row(run) for run in self.runs]

    def findings_of(self, run: Run) -> RunFindings:
        return self._findings[id(run)]

    @cached_property
    def _findings(self) -> dict[int, RunFindings]:
        """By the identity of each run, since runs from different files can share an id."""
        return {id(run): find_cases(run) for run in self.runs}

    @cached_property
    def findings(self) -> list[Finding]:
        """The worst cases of all runs. Those of red runs come first."""
        found = [finding for run in self.runs for finding in self.findings_of(run).worst]
        return sorted(found, key=lambda each: (_URGENCY[each.run.status], severity(each.result, each.state)))

    @cached_property
    def worse_cases(self) -> list[Finding]:
        """The findings that are worse than at the baseline, whether or not that fails their run."""
        return [finding for finding in self.findings if finding.state in WORSE_THAN_BASELINE]

    @cached_property
    def worse_count(self) -> int:
        """How many such cases there are. `worse_cases` may hold only the worst of them."""
        return sum(self.findings_of(run).counts[state] for run in self.runs for state in WORSE_THAN_BASELINE)

    @cached_property
    def edits(self) -> list[Edit]:
        """The edit of the worst run comes first."""
        edits: dict[str, Edit] = {}
        for run in self.runs:
            if run.comparison and run.comparison.prompt_diff:
                passages = changed_passages(run.comparison.prompt_diff)
                # The diffs of a suite's several models differ in their unchanged lines.
                edit = edits.setdefault(repr(passages), Edit([], run.comparison.prompt_diff, passages))
                edit.runs.append(run)
        return list(edits.values())

    @cached_property
    def warnings(self) -> list[str]:
        """Sentences that a reviewer must see even if the report is green."""
        return list(dict.fromkeys(warning for run in self.runs for warning in run_warnings(run)))


def _answer_of(run: Run) -> str:
    """Where cases changed, a green run's reason gives the net change. The overview has its own line for that."""
    comparison = _decided_comparison(run)
    if run.status != "passed" or not comparison or not comparison.gating:
        return run.reason
    cases_changed = comparison.regressed or comparison.unconfirmed or comparison.fixed
    if cases_changed and comparison.outcome in _OUTCOMES:
        return f"{_OUTCOMES[comparison.outcome]} {phrases.baseline_name(comparison)}"
    return run.reason


def find_cases(run: Run) -> RunFindings:
    """Reads the run's results once, and only if some case can be a finding."""
    counts: Counter[CaseState] = Counter()
    if run.summary.passed == run.summary.total and not run.comparison and not run.calibration:
        return RunFindings([], counts)
    states = CaseStates(run)

    def findings() -> Iterator[Finding]:
        for result in run.results:
            state = states.of(result)
            # A suite that calibrates a judge has bad outputs on purpose, and failing those is right.
            if state != "passed" and not (state == "failed" and run.calibration):
                counts[state] += 1
                yield Finding(run, result, state)

    worst = heapq.nsmallest(MOST_CASES, findings(), key=lambda each: severity(each.result, each.state))
    return RunFindings(worst, counts)


def run_warnings(run: Run) -> Iterator[str]:
    comparison = _decided_comparison(run)
    if comparison and comparison.status == "failed" and not comparison.gating:
        yield f"{phrases.title(run)} got worse, but its regressions are only reported: {comparison.reason}."
    if comparison and comparison.status == "passed" and comparison.regressed:
        regressed = f"{count(comparison.regressed, 'case')} regressed in {phrases.title(run)}"
        yield f"{regressed}. That is allowed, because the change fixed {comparison.fixed:,}."
    if why := why_not_compared(run):
        yield f"{run.suite} was not compared: {phrases.sentence(why)}"
    for how in run.comparison.loosened if run.comparison else ():
        yield f"This change loosens the gate of {run.suite}: {phrases.sentence(how)}"
    for known in run.summary.known_failures:
        if known.state == "expired":
            yield f"The known failure {known.id} in {run.suite} expired after {known.until}, so it counts again."
        elif known.state == "passing":
            yield f"The known failure {known.id} in {phrases.title(run)} now passes, so its entry can be removed."


def _decided_comparison(run: Run) -> Comparison | None:
    """A shard decides nothing, and an exempt suite has no baseline."""
    if run.comparison and not run.comparison.exempt and not run.shard:
        return run.comparison
    return None


def _got_worse(run: Run) -> bool:
    comparison = _decided_comparison(run)
    return comparison is not None and comparison.status == "failed"


def _regressions_fail(run: Run) -> bool:
    comparison = _decided_comparison(run)
    return comparison is not None and comparison.status == "failed" and comparison.gating and comparison.regressed > 0


def why_not_compared(run: Run) -> str | None:
    """None for a new suite, and for a comparison that is a check, since the run's own verdict then says so."""
    if run.comparison and run.comparison.exempt and not run.comparison.is_new:
        return run.comparison.exempt
    comparison = _decided_comparison(run)
    if comparison and comparison.status == "inconclusive" and not comparison.gating:
        return comparison.reason
    return None


def _urgency(run: Run) -> tuple[int, bool, bool, float, float]:
    net_change = run.comparison.net_change if run.comparison else None
    points = net_change.points if net_change else 0
    broke_a_case = bool(run.comparison and (run.comparison.regressed or run.comparison.unconfirmed))
    return _URGENCY[run.status], not _got_worse(run), not broke_a_case, points, run.summary.pass_rate


def _row(run: Run) -> RunRow:
    comparison = _decided_comparison(run)
    tone = _TONES[run.status]
    verdict: str = run.status
    notes = []
    if tone in ("passed", "ungated") and (_got_worse(run) or why_not_compared(run)):
        tone = "warning"
        verdict += ", but worse" if _got_worse(run) else ", not compared"
    if run.status in ("failed", "inconclusive") and not _regressions_fail(run):
        notes.append(run.reason)
    change = ""
    if comparison and comparison.net_change:
        change = figures.signed(comparison.net_change.points)
        notes.append(phrases.changed_cases(comparison))
    return RunRow(run, tone, phrases.title(run), verdict, _passed_cell(run), change, "; ".join(notes))


def _passed_cell(run: Run) -> str:
    """A suite that calibrates a judge has bad outputs on purpose, so its pass rate would mislead."""
    if run.calibration:
        sides = (run.calibration.on_passes, run.calibration.on_failures)
        return f"{sum(side.agreed for side in sides):,} of {sum(side.total for side in sides):,} agree with the labels"
    summary = run.summary
    return f"{summary.passed:,} of {summary.total:,} ({figures.rate(summary.passed, summary.total)})"
