"""One attempt as the page shows it, with its assertions and their judges."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from msgspec import Struct

from promptjury.common.values import count
from promptjury.model.attempt import Attempt
from promptjury.model.grades import AssertionResult, CallPair, JudgeCall, Leaf
from promptjury.model.messages import Origin, ToolCall, Usage
from promptjury.model.results import assertion_names
from promptjury.reports import phrases
from promptjury.reports.html.views.parts import dotted, short_score
from promptjury.reports.html.views.timeline import Fork, Step, with_sorted_keys
from promptjury.reports.transcripts import call_text

_ORIGINS = {"cache": "from the cache", "replay": "from a recording"}
_ORDINARY_ENDINGS = (None, "stop", "tool_calls")


class JudgeView(Struct, omit_defaults=True):
    facts: str
    reply: str
    reasoning: str | None = None
    rubric: str | None = None


class CallPairView(Struct):
    status: str
    allowed: bool
    expected: str | None
    actual: str | None


class AssertionView(Struct, omit_defaults=True):
    name: str
    outcome: str
    reason: str
    score: float | None = None
    facts: str = ""
    transformed: str | None = None
    leaves: list[Leaf] = []
    """Those that do not match come first."""
    calls: list[CallPairView] = []
    judges: list[JudgeView] = []
    members: list["AssertionView"] = []


class AttemptView(Struct, omit_defaults=True):
    status: str
    facts: str = ""
    output: str | None = None
    error: str | None = None
    thinking: str | None = None
    truncated: bool = False
    metadata: dict[str, Any] = {}
    artifacts: list[Any] = []
    assertions: list[AssertionView] = []
    """Those that did not pass come first."""
    steps: list[Step] = []
    fork: Fork | None = None


def outcome_of(assertion: AssertionResult) -> str:
    if assertion.status != "completed":
        return assertion.status
    return "passed" if assertion.passed else "failed"


class BaselineOutcomes:
    """How each assertion of a case fared at the baseline."""

    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self._by_id: defaultdict[str, list[str]] = defaultdict(list)
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for attempt in attempts:
            for name, assertion in zip(assertion_names(attempt.assertions), attempt.assertions, strict=True):
                self._by_name[name].append(outcome_of(assertion))
                if assertion.id:
                    self._by_id[assertion.id].append(outcome_of(assertion))

    def _outcomes(self, name: str, assertion: AssertionResult) -> list[str]:
        """An outcome for each attempt. Runs from the first release have no ids, so those are paired by name."""
        if assertion.id and self._by_id:
            return self._by_id.get(assertion.id, [])
        return self._by_name.get(name, [])

    def changed(self, assertions: Sequence[AssertionResult]) -> list[str]:
        """The names of the assertions whose outcome the baseline never had."""
        names = []
        for name, assertion in zip(assertion_names(assertions), assertions, strict=True):
            outcomes = self._outcomes(name, assertion)
            if outcomes and outcome_of(assertion) not in outcomes:
                names.append(name)
        return names

    def describe(self, name: str, assertion: AssertionResult) -> str | None:
        """None where the baseline did the same, or did not have the assertion."""
        outcomes = self._outcomes(name, assertion)
        kinds = set(outcomes)
        if not kinds or kinds == {outcome_of(assertion)}:
            return None
        if len(kinds) == 1:
            return f"{outcomes[0]} at the baseline"
        return f"passed {outcomes.count('passed')} of {len(outcomes)} times at the baseline"


def attempt_view(attempt: Attempt) -> AttemptView:
    """Without its assertions and its timeline, which depend on the other side of the comparison."""
    return AttemptView(
        status=attempt.status,
        facts=_attempt_facts(attempt),
        output=attempt.output,
        error=attempt.error,
        thinking=attempt.thinking,
        truncated=attempt.truncated,
        metadata=attempt.metadata,
        artifacts=attempt.artifacts,
    )


def assertion_views(assertions: Sequence[AssertionResult], baseline: BaselineOutcomes | None) -> list[AssertionView]:
    unmet = []
    met = []
    for name, assertion in zip(assertion_names(assertions), assertions, strict=True):
        at_baseline = baseline.describe(name, assertion) if baseline else None
        view = _assertion_view(name, assertion, at_baseline)
        if assertion.passed:
            met.append(view)
        else:
            unmet.append(view)
    return unmet + met


def _assertion_view(name: str, assertion: AssertionResult, at_baseline: str | None) -> AssertionView:
    facts = _assertion_facts(assertion, at_baseline)
    view = AssertionView(name, outcome_of(assertion), assertion.reason, short_score(assertion.score), facts)
    view.transformed = assertion.transformed
    if assertion.leaves:
        view.leaves = sorted(assertion.leaves, key=lambda leaf: leaf.matched)
    if assertion.calls:
        view.calls = [_call_pair_view(pair) for pair in assertion.calls]
    if assertion.members:
        # A group's judges are those of its members, where they are shown.
        view.members = assertion_views(assertion.members, None)
    elif assertion.judges:
        view.judges = [judge_view(call, f"Judge: {call.name}") for call in assertion.judges]
    return view


def _assertion_facts(assertion: AssertionResult, at_baseline: str | None) -> str:
    facts = []
    if assertion.type != assertion.label:
        facts.append(assertion.type)
    if assertion.turn:
        facts.append(f"turn {assertion.turn}")
    if assertion.graded and assertion.threshold is not None:
        facts.append(f"passes at {assertion.threshold:g}")
    if assertion.weight != 1:
        facts.append(f"weight {assertion.weight:g}")
    if at_baseline:
        facts.append(at_baseline)
    return dotted(facts)


def _call_pair_view(pair: CallPair) -> CallPairView:
    return CallPairView(pair.status, pair.allowed, _call_text(pair.expected), _call_text(pair.actual))


def _call_text(call: ToolCall | None) -> str | None:
    if call is None:
        return None
    return call_text(ToolCall(call.name, with_sorted_keys(call.arguments)))


def judge_view(call: JudgeCall, title: str) -> JudgeView:
    facts = [title, call.model, *_call_facts(call.latency_ms, call.cost_usd, call.usage, call.origin)]
    return JudgeView(dotted(facts), call.reply, call.reasoning, call.rubric)


def _attempt_facts(attempt: Attempt) -> str:
    if attempt.origin is None:
        return ""
    facts = _call_facts(attempt.latency_ms or 0, attempt.cost_usd, attempt.usage, attempt.origin)
    if attempt.steps > 1:
        facts.insert(0, count(attempt.steps, "model call"))
    if attempt.user_cost_usd:
        facts.append(f"{phrases.money(attempt.user_cost_usd)} for the simulated user")
    if attempt.finish_reason not in _ORDINARY_ENDINGS:
        facts.append(f"ended by {str(attempt.finish_reason).replace('_', ' ')}")
    if attempt.transport_retries:
        facts.append(f"sent again {count(attempt.transport_retries, 'time')}")
    return dotted(facts)


def _call_facts(latency_ms: int, cost: Decimal | None, usage: Usage | None, origin: Origin) -> list[str]:
    facts = [f"{latency_ms:,} ms", "price unknown" if cost is None else phrases.money(cost)]
    if usage:
        facts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    if origin in _ORIGINS:
        facts.append(_ORIGINS[origin])
    return facts
