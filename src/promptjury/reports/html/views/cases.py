"""One case as the page lists, filters and shows it."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct

from promptjury.common.problems import Source
from promptjury.gate.classification import labels_of
from promptjury.gate.metadata import groups_of
from promptjury.model.attempt import Attempt
from promptjury.model.messages import Document, Role, ToolCall
from promptjury.model.preference import CasePreference
from promptjury.model.results import BaseResult, CaseResult
from promptjury.model.run import Run
from promptjury.model.summary import KnownFailureResult
from promptjury.reports import phrases
from promptjury.reports.cases import CaseStates, reasons, severity, telling_attempt, unmet_assertions
from promptjury.reports.html.shared_text import SharedText
from promptjury.reports.html.views.attempts import (
    AttemptView,
    BaselineOutcomes,
    JudgeView,
    assertion_views,
    attempt_view,
    judge_view,
)
from promptjury.reports.html.views.parts import short_score
from promptjury.reports.html.views.timeline import find_fork, has_timeline, timeline

NO_CLASS = "(no class)"

_WORD_WITH_A_DIGIT = re.compile(r"\b(?![45]\d\d\b)\w*\d\w*")
"""Such as a request's id or a time, but not an HTTP status."""
_ERROR_KIND_LENGTH = 200
_AGREEMENTS = {
    (True, True): "both_pass",
    (False, False): "both_fail",
    (False, True): "wrongly_passed",
    (True, False): "wrongly_failed",
}
"""By whether people passed the case, and whether the assertion did."""
_PREFERENCES = {
    "win": "The judge preferred this change's output in both orders.",
    "loss": "The judge preferred the baseline's output in both orders.",
    "tie": "The judge found neither output better.",
}
_ORDERS = ("With the baseline first", "With this change first")
_CHOICES = {"base": "it chose the baseline", "head": "it chose this change", "tie": "it chose neither"}


class MessageView(Struct, omit_defaults=True):
    role: Role
    own_text: str
    """Its text without the start and the end that every case shares."""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None


class PreferenceView(Struct, omit_defaults=True):
    outcome: str
    verdict: str
    judges: list[JudgeView] = []


class CaseView(Struct, kw_only=True, omit_defaults=True):
    id: str
    name: str
    status: str
    standing: str
    """The one word that says the most about the case, such as `regressed`. It is often the status."""
    rank: int
    """The worst cases have the lowest."""
    source: Source
    messages: list[MessageView]
    attempts: list[AttemptView]
    telling_attempt: int
    """The index of the attempt that shows why the case has its status."""
    change: str | None = None
    mixed: bool = False
    score: float | None = None
    latency_ms: int | None = None
    cost_usd: float = 0.0
    retry_count: int = 0
    retried_at: datetime | None = None
    variables: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    documents: tuple[Document, ...] = ()
    groups: dict[str, list[str]] = {}
    """For each metadata key, the groups that the gate puts the case in."""
    expected: str | None = None
    """A classifier's right answer, and `predicted` its actual one."""
    predicted: str | None = None
    reasons: list[str] = []
    failures: dict[str, str] = {}
    """The reason of each assertion that failed in some attempt, by its name."""
    errors: dict[str, str] = {}
    """Each error message, by its kind."""
    baseline: AttemptView | None = None
    baseline_reasons: list[str] = []
    baseline_note: str | None = None
    changed_assertions: list[str] = []
    """The names of the assertions whose outcome is not what it was at the baseline."""
    preference: PreferenceView | None = None
    agreement: str | None = None
    """Its cell of the calibration's confusion matrix."""
    known_failure: str | None = None
    can_be_accepted: bool = False


class CaseViews:
    """Makes the views of one run's cases."""

    def __init__(self, run: Run, shared_texts: list[SharedText]) -> None:
        self._run = run
        self._shared_texts = shared_texts
        self._states = CaseStates(run)
        self._known_failures = {known.id: known for known in run.summary.known_failures}
        # The gate may group by a dotted path, which is no key of the metadata itself.
        grouping_rules = [rule.group_by for rule in run.gate.rules if rule.group_by]
        self._gate_keys = [*run.gate.regression_rules.slices, *grouping_rules]

    def of(self, result: CaseResult) -> CaseView:
        state = self._states.of(result)
        telling = telling_attempt(result.attempts, result.status)
        is_fixed = state == "passed" and result.change == "fixed"
        view = CaseView(
            id=result.id,
            name=result.name,
            status=result.status,
            standing="fixed" if is_fixed else state.replace(" ", "_"),
            rank=severity(result, state)[0],
            source=result.source,
            messages=self._messages(result),
            attempts=[attempt_view(attempt) for attempt in result.attempts],
            telling_attempt=result.attempts.index(telling),
            change=result.change,
            mixed=result.mixed,
            score=short_score(result.score),
            latency_ms=telling.latency_ms,
            cost_usd=sum(float(attempt.cost_usd or 0) for attempt in result.attempts),
            retry_count=result.retry_count,
            retried_at=result.retried_at,
            variables=result.variables,
            metadata=result.metadata,
            documents=_documents(result),
            groups=self._groups(result),
        )
        if state != "passed":
            view.reasons = reasons(result, state)
        _add_grades(view, result)
        if result.base:
            _add_baseline(view, result.base)
        _add_timelines(view, result)
        self._add_judgements(view, result)
        return view

    def _messages(self, result: CaseResult) -> list[MessageView]:
        views = []
        for turn, message in enumerate(result.messages):
            text = message.content
            if turn < len(self._shared_texts):
                text = self._shared_texts[turn].own_part(text)
            views.append(MessageView(message.role, text, message.tool_calls, message.tool_call_id))
        return views

    def _groups(self, result: CaseResult) -> dict[str, list[str]]:
        groups = {}
        for key in (*result.metadata, *self._gate_keys):
            names = groups_of(result.metadata, key)
            if names:
                groups[key] = names
        return groups

    def _add_judgements(self, view: CaseView, result: CaseResult) -> None:
        known = self._known_failures.get(result.id)
        if known:
            view.known_failure = _describe_known_failure(known)
        is_accepted = known is not None and known.state != "expired"
        view.can_be_accepted = result.status == "failed" and not is_accepted and not self._run.calibration
        if self._run.classification:
            labels = labels_of(result)
            if labels:
                view.expected = labels.expected
                view.predicted = NO_CLASS if labels.predicted is None else labels.predicted
        if result.preference:
            view.preference = _preference_view(result.preference)
        if self._run.calibration:
            view.agreement = _agreement(result, self._run.calibration.assertion)


def _documents(result: CaseResult) -> tuple[Document, ...]:
    in_messages = [document for message in result.messages for document in message.documents]
    if not in_messages:
        return result.documents
    return tuple(dict.fromkeys([*result.documents, *in_messages]))


def _add_grades(view: CaseView, result: CaseResult) -> None:
    baseline = BaselineOutcomes(result.base.attempts) if result.base and result.base.attempts else None
    for attempt, shown in zip(result.attempts, view.attempts, strict=True):
        if attempt.error:
            view.errors[_error_kind(attempt.error)] = attempt.error
            continue
        shown.assertions = assertion_views(attempt.assertions, baseline)
        for assertion in shown.assertions:
            if assertion.outcome == "failed":
                view.failures[assertion.name] = assertion.reason
            elif assertion.outcome != "passed":
                message = f"{assertion.name}: {assertion.reason}"
                view.errors[_error_kind(message)] = message
    if baseline:
        view.changed_assertions = baseline.changed(result.attempts[view.telling_attempt].assertions)


def _error_kind(message: str) -> str:
    """Errors that differ only in a request's id or a time are of one kind."""
    return _WORD_WITH_A_DIGIT.sub("…", message[:_ERROR_KIND_LENGTH])


def _baseline_attempt(base: BaseResult | None) -> Attempt | None:
    return telling_attempt(base.attempts, base.status) if base and base.attempts else None


def _add_baseline(view: CaseView, base: BaseResult) -> None:
    attempt = _baseline_attempt(base)
    if attempt:
        view.baseline = attempt_view(attempt)
    if attempt and not attempt.error:
        view.baseline_reasons = unmet_assertions(attempt)
    if base.skipped:
        view.baseline_note = f"This case was not compared with the baseline: {phrases.sentence(base.skipped)}"
    elif base.same_request:
        view.baseline_note = "The baseline makes the same request, so this output stands for both."


def _add_timelines(view: CaseView, result: CaseResult) -> None:
    """If either side has a transcript, both are shown as timelines."""
    old = _baseline_attempt(result.base)
    both_sides = [*result.attempts, old] if old else result.attempts
    if not any(map(has_timeline, both_sides)):
        return
    if old and view.baseline:
        view.baseline.steps = timeline(old)
    for attempt, shown in zip(result.attempts, view.attempts, strict=True):
        shown.steps = timeline(attempt)
        if view.baseline:
            shown.fork = find_fork(view.baseline.steps, shown.steps)


def _describe_known_failure(known: KnownFailureResult) -> str:
    reason = phrases.sentence(known.reason)
    if known.state == "expired":
        return f"This was a known failure until {known.until}, and it counts again: {reason}"
    if known.state == "passing":
        return f"This known failure now passes, so its entry can be removed: {reason}"
    until = f" until {known.until}" if known.until else ""
    return f"This is a known failure{until}, so it counts toward no check: {reason}"


def _preference_view(preference: CasePreference) -> PreferenceView:
    if preference.error:
        verdict = f"The judge gave no verdict: {phrases.sentence(preference.error)}"
    elif preference.identical:
        verdict = "Both sides gave the same output, so no judge was asked."
    elif len(set(preference.choices)) > 1:
        verdict = "The judge's choice changed with the order of the outputs, which counts as a tie."
    else:
        verdict = _PREFERENCES.get(preference.outcome, "")
    judges = [
        judge_view(call, f"{order}, {_CHOICES[choice]}")
        for order, choice, call in zip(_ORDERS, preference.choices, preference.judges, strict=False)
    ]
    return PreferenceView(preference.outcome, verdict, judges)


def _agreement(result: CaseResult, label: str) -> str | None:
    attempt = result.attempts[0]
    assertion = next((each for each in attempt.assertions if each.label == label), None)
    if attempt.human_passed is None or assertion is None or assertion.status != "completed":
        return None
    return _AGREEMENTS[attempt.human_passed, assertion.passed]
