"""A transcript as the steps of a timeline, and the place where two of them part."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, Literal

from msgspec import Struct

from promptjury.common.values import as_text
from promptjury.model.attempt import Attempt
from promptjury.model.messages import Message, Role, ToolCall


class Step(Struct, omit_defaults=True):
    """A message, or a tool call together with its result."""

    kind: Role | Literal["call"]
    text: str
    """For a call, its arguments."""
    tool: str | None = None
    result: str | None = None
    is_error: bool = False


class StepPair(Struct):
    """The indexes of two steps that stand for each other."""

    baseline: int
    head: int


class Fork(Struct, omit_defaults=True):
    """Where the baseline's timeline and this change's part."""

    shared_steps: int
    """How many steps both start with. The next one is the first difference."""
    baseline_call: int | None = None
    """The index of each side's first tool call that the other side does not make at that point."""
    head_call: int | None = None
    pairs: list[StepPair] = []
    """The later steps whose words can be compared."""


def has_timeline(attempt: Attempt) -> bool:
    """One reply with no tool call is shown as a plain output."""
    return bool(attempt.messages or attempt.tool_calls)


def timeline(attempt: Attempt) -> list[Step]:
    if attempt.messages:
        return _message_steps(attempt.messages)
    steps = [_call_step(call) for call in attempt.tool_calls]
    if attempt.output:
        steps.append(Step("assistant", attempt.output))
    return steps


def _message_steps(messages: Sequence[Message]) -> list[Step]:
    steps = []
    unanswered: list[tuple[str | None, Step]] = []
    for message in messages:
        if message.role == "tool":
            call = _take_call(unanswered, message.tool_call_id)
            if call:
                call.result = message.content
                call.is_error = message.is_error
                continue
        if message.content:
            steps.append(Step(message.role, message.content))
        for tool_call in message.tool_calls:
            step = _call_step(tool_call)
            steps.append(step)
            unanswered.append((tool_call.id, step))
    return steps


def _take_call(unanswered: list[tuple[str | None, Step]], call_id: str | None) -> Step | None:
    """Some applications give their calls no ids, or use one id twice, so the earliest call that fits is taken."""
    for index, (each_id, step) in enumerate(unanswered):
        if each_id == call_id:
            del unanswered[index]
            return step
    return None


def _call_step(call: ToolCall) -> Step:
    result = None if call.result is None else as_text(call.result)
    return Step("call", as_text(with_sorted_keys(call.arguments)), call.name, result)


def with_sorted_keys(value: Any) -> Any:
    """The order of a call's arguments means nothing, so it must not show as a difference."""
    if isinstance(value, dict):
        return {key: with_sorted_keys(value[key]) for key in sorted(value)}
    if isinstance(value, list):
        return [with_sorted_keys(item) for item in value]
    return value


def find_fork(baseline: list[Step], head: list[Step]) -> Fork:
    fork = Fork(_common_length(baseline, head))
    # Two runs nearly always word a message differently, so the first different call is often what matters.
    baseline_calls = _calls(baseline)
    head_calls = _calls(head)
    shared_calls = _common_length(list(baseline_calls.values()), list(head_calls.values()))
    if shared_calls < len(baseline_calls):
        fork.baseline_call = list(baseline_calls)[shared_calls]
    if shared_calls < len(head_calls):
        fork.head_call = list(head_calls)[shared_calls]
    fork.pairs = _pair_steps(baseline, head, fork.shared_steps)
    return fork


def _pair_steps(baseline: list[Step], head: list[Step], start: int) -> list[StepPair]:
    """Lines the steps up by their speaker or their tool."""
    old = [(step.kind, step.tool) for step in baseline[start:]]
    new = [(step.kind, step.tool) for step in head[start:]]
    pairs = []
    for old_start, new_start, length in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        for offset in range(start, start + length):
            pairs.append(StepPair(old_start + offset, new_start + offset))
    return pairs


def _calls(steps: list[Step]) -> dict[int, tuple[str | None, str]]:
    return {index: (step.tool, step.text) for index, step in enumerate(steps) if step.kind == "call"}


def _common_length(one: Sequence[object], other: Sequence[object]) -> int:
    length = 0
    while length < min(len(one), len(other)) and one[length] == other[length]:
        length += 1
    return length
