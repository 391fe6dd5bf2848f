"""Outputs that a dataset already holds, which are graded with no call to a candidate."""

from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from promptjury.calls.caller import Caller
from promptjury.cel import EvaluationError, compile_expression
from promptjury.common.problems import Problem
from promptjury.common.values import as_text, dig, digest
from promptjury.model.messages import Message, Reply, Request
from promptjury.model.suite import Case, Expression
from promptjury.model.transcript import Transcript, Turn, calls_with_results, split_into_turns
from promptjury.providers.applications.transcripts import as_conversation
from promptjury.providers.errors import Rejected
from promptjury.providers.message_forms import read_messages, read_tool_call
from promptjury.providers.replies import parse_json
from promptjury.providers.thinking import without_thinking
from promptjury.targets.bindings import case_bindings
from promptjury.targets.rendering import Rendered
from promptjury.targets.target import PreparedCase, Target

_ARGUMENT_KEYS = frozenset({"arguments", "args", "input"})


def evaluate_on_case(expression: Expression, case: Case, shared_vars: dict[str, Any]) -> Any:
    """Raises Problem."""
    try:
        return compile_expression(expression.text).evaluate(case_bindings(case.fields_with(shared_vars)))
    except EvaluationError as error:
        hint = f"Give this case what it reads, or correct the expression at {expression.source}."
        raise Problem(f"`{expression.text}` cannot be worked out for this case: {error}", hint) from None


class StoredOutputTarget(Target):
    def __init__(self, output: Expression, shared_vars: dict[str, Any]) -> None:
        self._output = output
        self._shared_vars = shared_vars

    async def prepare(self, case: Case, caller: Caller) -> PreparedCase:
        """Raises CallError."""
        try:
            opening = self._transcript(case).opening
        except Problem as problem:
            raise Rejected(problem.message) from None
        return PreparedCase(case, Rendered("", opening, {}), Request("", opening))

    async def run(self, prepared: PreparedCase, caller: Caller) -> Transcript:
        return self._transcript(prepared.case)

    def fingerprint(self, prepared: PreparedCase) -> str:
        return digest(self._transcript(prepared.case))

    def _transcript(self, case: Case) -> Transcript:
        return stored_transcript(self._output, case, self._shared_vars)


def stored_transcript(output: Expression, case: Case, shared_vars: dict[str, Any]) -> Transcript:
    """Raises Problem."""
    value = evaluate_on_case(output, case, shared_vars)
    text = "" if value is None else as_text(value)
    if isinstance(value, str) and value.lstrip().startswith("["):  # a table's cell holds a list as text
        value = parse_json(value)
    log = _logged_turns(value)
    if log:
        return _logged_conversation(case.messages, read_messages(log, strict=False))
    if _is_list_of_calls(value):
        reply = Reply(text, tool_calls=tuple(map(read_tool_call, value)), cost_usd=Decimal(0))
        return Transcript(case.messages, (Turn(reply),))
    return Transcript(case.messages, (Turn(_answer(text), steps=0),))


def _logged_turns(value: Any) -> list[Any] | None:
    """The messages of a logged conversation, a record with `messages`, a completion, or one message."""
    if not isinstance(value, dict):
        return as_conversation(value)
    message = dig(value, "choices.0.message") if "choices" in value else value
    is_reply = isinstance(message, dict) and message.get("role") == "assistant"
    return as_conversation([message] if is_reply else value.get("messages"))


def _is_list_of_calls(value: Any) -> bool:
    """An empty list counts, as it is what a run that called no tool leaves in such a column."""
    return isinstance(value, list) and all(map(_is_call, value))


def _is_call(value: Any) -> bool:
    call = value.get("function", value) if isinstance(value, dict) else None
    return isinstance(call, dict) and "name" in call and not _ARGUMENT_KEYS.isdisjoint(call)


def _answer(text: str) -> Reply:
    return without_thinking(Reply(text, cost_usd=Decimal(0)), request_mentions=lambda tag: False)


def _logged_conversation(history: tuple[Message, ...], log: tuple[Message, ...]) -> Transcript:
    """It ends at the assistant's last message, or at the tool results after that. A user's farewell is left out."""
    if _outline(log[: len(history)]) == _outline(history):
        history = ()  # the log repeats the case's own messages
    log = tuple(map(_without_thinking, log))
    answers = [index for index, message in enumerate(log) if message.role == "assistant"]
    if not answers:
        raise Problem("the stored conversation has no message from the assistant")
    was_asked = any(message.role == "user" for message in history + log[: answers[0]])
    opens_with_greeting = len(answers) > 1 and not was_asked and not log[answers[0]].tool_calls
    if opens_with_greeting and log[answers[0] + 1].role == "user":
        del answers[0]
    trailing_results = tuple(message for message in log[answers[-1] :] if message.role == "tool")
    added = log[answers[0] : answers[-1] + 1] + trailing_results
    reply = Reply(log[answers[-1]].content, tool_calls=calls_with_results(added), cost_usd=Decimal(0))
    turns = split_into_turns(added, reply) or (Turn(reply, added, len(answers)),)
    return Transcript(history + log[: answers[0]], turns)


def _outline(messages: tuple[Message, ...]) -> list[tuple[str, str]]:
    return [(message.role, message.content) for message in messages]


def _without_thinking(message: Message) -> Message:
    return replace(message, content=_answer(message.content).text) if message.role == "assistant" else message
