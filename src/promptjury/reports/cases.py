"""What every format says about one case: its state, why it has it, and the commands that act on it."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from promptjury.common.values import as_text, count
from promptjury.model.attempt import Attempt
from promptjury.model.comparison import Confirmation
from promptjury.model.results import CaseResult, assertion_names
from promptjury.model.run import Run
from promptjury.reports import phrases, transcripts
from promptjury.runner.plan import STORED_OUTPUTS

CaseState = Literal[
    "regressed",
    "unconfirmed",
    "less preferred",
    "scored lower",
    "misjudged",
    "flaky",
    "failed",
    "errored",
    "known failure",
    "passed",
]
"""From the worst to the best.

- regressed, unconfirmed and flaky are the case's `change`.
- less preferred: the pairwise judge chose the baseline's output.
- scored lower: the run's mean score fell too far, and this case's score is one of those that fell.
- misjudged: the assertion that is being calibrated disagrees with the case's label.
"""

WORSE_THAN_BASELINE: tuple[CaseState, ...] = ("regressed", "unconfirmed", "less preferred", "scored lower")
BRIEF_REASON_LENGTH = 160
"""Of a reason beside a case's name, in the overview."""
_RANKS = {state: rank for rank, state in enumerate(get_args(CaseState))}
_SHORTEST_INPUT = 4
_CALLS_SHOWN = 10
_CALL_LENGTH = 80


class CaseStates:
    """Gives each case of one run its state."""

    def __init__(self, run: Run) -> None:
        self._known = {known.id for known in run.summary.known_failures if known.state == "failing"}
        self._misjudged = {each.case_id for each in run.calibration.disagreements} if run.calibration else set()
        self._fallen = {score.name for score in run.comparison.scores if score.worse} if run.comparison else set()

    def of(self, result: CaseResult) -> CaseState:
        if result.id in self._known:
            return "known failure"
        if result.change in ("regressed", "unconfirmed"):
            return result.change
        if result.change == "flaky" and result.status != "passed":
            # The first release also said `flaky` of a case that it had not sampled again.
            return "flaky" if result.base and result.base.confirmation else "unconfirmed"
        if result.preference and result.preference.outcome == "loss":
            return "less preferred"
        if self._fallen and any(fall.name in self._fallen for fall in _score_falls(result)):
            return "scored lower"
        if result.id in self._misjudged:
            return "misjudged"
        return result.status


def severity(result: CaseResult, state: CaseState) -> tuple[int, float, int]:
    """A sort key that puts the worst case first."""
    if state == "scored lower":
        largest = _score_falls(result)[0]
        return _RANKS[state], largest.after - largest.before, result.position
    return _RANKS[state], result.score or 0, result.position


class _ScoreFall(NamedTuple):
    name: str
    before: float
    after: float


def _score_falls(result: CaseResult) -> list[_ScoreFall]:
    """The assertions that scored the case lower than at the baseline, with the largest fall first."""
    before = _mean_scores(result.base.attempts if result.base else [])
    after = _mean_scores(result.attempts)
    falls = [_ScoreFall(name, score, after[name]) for name, score in before.items() if after.get(name, score) < score]
    return sorted(falls, key=lambda fall: fall.after - fall.before)


def _mean_scores(attempts: Sequence[Attempt]) -> dict[str, float]:
    scores = defaultdict(list)
    for attempt in attempts:
        for name, assertion in zip(assertion_names(attempt.assertions), attempt.assertions, strict=True):
            if assertion.score is not None:
                scores[name].append(assertion.score)
    return {name: sum(values) / len(values) for name, values in scores.items()}


def telling_attempt(attempts: Sequence[Attempt], status: str | None) -> Attempt:
    """The first attempt that shows why its case has `status`."""
    return next((attempt for attempt in attempts if attempt.status == status), attempts[0])


class Side(NamedTuple):
    """What the baseline or this change did with a case, in brief."""

    name: Literal["Before", "Now", "Output"]
    text: str
    is_transcript: bool
    """It has a line for each of several steps. Otherwise it is one reply."""


def sides(result: CaseResult, state: CaseState) -> list[Side]:
    """The case's output, after the baseline's output if the case has changed for the worse."""
    now = transcripts.steps(telling_attempt(result.attempts, result.status))
    if state in (*WORSE_THAN_BASELINE, "flaky") and result.base and result.base.attempts:
        before = transcripts.steps(telling_attempt(result.base.attempts, result.base.status))
        found = [
            Side("Before", transcripts.brief(before, now), len(before) > 1),
            Side("Now", transcripts.brief(now, before), len(now) > 1),
        ]
    else:
        found = [Side("Output", transcripts.brief(now), len(now) > 1)]
    return [side for side in found if side.text]


def case_input(result: CaseResult) -> str:
    """The case's own words, which tell it from other cases better than the prompt around them does."""
    asked = next((message.content for message in reversed(result.messages) if message.role == "user"), "")
    values = [as_text(value) for value in result.variables.values()]
    inserted = [text for text in values if len(text) >= _SHORTEST_INPUT and text in asked]
    if inserted:
        return max(inserted, key=len)
    if asked or not result.variables:
        return asked
    return as_text(result.variables)


def reasons(result: CaseResult, state: CaseState | None = None) -> list[str]:
    """Why a case did not pass, or why it has `state` although it did. There is a line for each cause."""
    attempt = telling_attempt(result.attempts, result.status)
    lines = _state_reasons(result, attempt, state)
    lines += [attempt.error] if attempt.error else unmet_assertions(attempt)
    if attempt.truncated:
        lines.append("the reply was cut off at the token limit")
    if len(result.attempts) > 1:
        passed = sum(each.status == "passed" for each in result.attempts)
        lines.append(f"{passed} of {len(result.attempts)} attempts passed")
    if result.base and result.base.confirmation and result.change != "unchanged":
        lines.append(fresh_samples(result.base.confirmation))
    return lines or [f"the case {result.status}"]


def lined_up_calls(result: CaseResult) -> list[str]:
    """For the first trajectory assertion that failed, a table of the expected calls beside the actual ones."""
    attempt = telling_attempt(result.attempts, result.status)
    pairs = next((each.calls for each in attempt.assertions if each.calls and not each.passed), ())
    rows = [pair for pair in pairs if pair.expected or not pair.allowed]  # a harmless extra call explains nothing
    if len(rows) > _CALLS_SHOWN:
        rows = [pair for pair in rows if not pair.allowed][:_CALLS_SHOWN]
    if not rows:
        return []
    lines = transcripts.lined_up(rows, _CALL_LENGTH)
    if len(rows) < len(pairs):
        lines.append(f"  [{count(len(pairs) - len(rows), 'other call')}]")
    return lines


def fresh_samples(confirmation: Confirmation) -> str:
    base = confirmation.base
    head = confirmation.head
    return (
        f"run again, it passed {base.passed} of {base.passed + base.failed} times at the baseline"
        f" and {head.passed} of {head.passed + head.failed} times now"
    )


def unmet_assertions(attempt: Attempt) -> list[str]:
    lines = []
    for name, assertion in zip(assertion_names(attempt.assertions), attempt.assertions, strict=True):
        if not assertion.passed:
            turn = f", turn {assertion.turn}" if assertion.turn else ""
            status = "" if assertion.status == "completed" else f" ({assertion.status})"
            lines.append(f"{name}{turn}{status}: {assertion.reason}")
    return lines


def _state_reasons(result: CaseResult, attempt: Attempt, state: CaseState | None) -> list[str]:
    if state == "less preferred" and result.preference:
        reasoning = next((call.reasoning for call in result.preference.judges if call.reasoning), None)
        return ["the judge preferred the baseline's output" + (f": {reasoning}" if reasoning else "")]
    if state == "scored lower":
        falls = _score_falls(result)
        return [f"{name} fell from {phrases.score(before)} to {phrases.score(after)}" for name, before, after in falls]
    if state == "misjudged" and attempt.human_passed:
        return ["its label says that it is good, but the assertion failed it"]
    if state == "misjudged":
        return ["its label says that it is bad, but the assertion passed it"]
    return []


def rerun_command(run: Run, case_id: str) -> str:
    """Makes the case's calls again, as the run made them. It is typed at the top of the checkout."""
    flags = list(run.flags)
    # In a project that replays by default, naming the model is what asks for live calls.
    if run.model_chosen or (run.calls.replayed and run.model != STORED_OUTPUTS):
        flags += ["--model", run.model]
    return shlex.join(["promptjury", "run", run.argument, "--case", case_id, "--cache", "off", *flags])


def accept_command(run: Run, case_id: str) -> str:
    """Adds the case to the suite's known failures, once the reason is filled in."""
    return shlex.join(["promptjury", "accept", "--suite", run.argument, "--reason", "...", "--", case_id])
