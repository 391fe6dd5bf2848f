"""Outputs that a dataset already holds, which are graded with no call to a candidate."""

from decimal import Decimal
from typing import Any

from promptjury.calls.caller import Caller
from promptjury.cel import EvaluationError, compile_expression
from promptjury.common.problems import Problem
from promptjury.common.values import as_text, digest
from promptjury.model.messages import Message, Reply, Request
from promptjury.model.suite import Case, Expression
from promptjury.model.transcript import Transcript, Turn, calls_with_results, split_into_turns
from promptjury.providers.errors import Rejected
from promptjury.providers.message_forms import is_conversation, read_messages
from promptjury.targets.bindings import case_bindings
from promptjury.targets.rendering import Rendered
from promptjury.targets.target import PreparedCase, Target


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
        value = evaluate_on_case(self._output, case, self._shared_vars)
        if is_conversation(value):
            return _logged_conversation(case.messages + read_messages(value, strict=False))
        text = "" if value is None else as_text(value)
        return Transcript(case.messages, (Turn(Reply(text, cost_usd=Decimal(0)), steps=0),))


def _logged_conversation(messages: tuple[Message, ...]) -> Transcript:
    """It ends at the assistant's last message, or at the tool results after that. A user's farewell is left out."""
    answers = [index for index, message in enumerate(messages) if message.role == "assistant"]
    if not answers:
        raise Problem("the stored conversation has no message from the assistant")
    trailing_results = tuple(message for message in messages[answers[-1] :] if message.role == "tool")
    added = messages[answers[0] : answers[-1] + 1] + trailing_results
    reply = Reply(messages[answers[-1]].content, tool_calls=calls_with_results(added), cost_usd=Decimal(0))
    turns = split_into_turns(added, reply) or (Turn(reply, added, len(answers)),)
    return Transcript(messages[: answers[0]], turns)
