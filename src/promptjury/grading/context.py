"""The one object that every metric gets: the output, and all the evidence around it."""

from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

from msgspec.structs import asdict

from promptjury.cel.json_text import read_json
from promptjury.common.values import MISSING, as_text, count, quote
from promptjury.grading.errors import BadAnswer, Unavailable
from promptjury.grading.json_schema import Schema
from promptjury.grading.judges import Judges
from promptjury.model.messages import Document, Message, Reply, Tool, Usage
from promptjury.model.transcript import Transcript

_SHORT_OUTPUT_CHARACTERS = 20_000


@dataclass
class Context:
    output: str
    _: KW_ONLY
    variables: dict[str, Any] = field(default_factory=dict)
    """The case's fields, together with the prompt's `vars`."""
    expected: Any = None
    """The reference answer. In a suite, it is the case's `expected` field."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """The case's metadata."""
    output_fields: frozenset[str] = frozenset()
    """The fields that hold a stored output."""
    label_fields: frozenset[str] = frozenset()
    """The fields that hold people's label in a calibration. No judge may see them."""
    prompt_template: str | None = None
    """The prompt before its variables were filled in."""
    prompt_version: str | None = None
    rendered_input: str = ""
    """The prompt with its variables filled in."""
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The values of each prompt file's variables."""
    messages: tuple[Message, ...] = ()
    """The conversation that the candidate was given."""
    documents: tuple[Document, ...] = ()
    tools: tuple[Tool, ...] = ()
    output_schema: Schema | None = None
    provider: str | None = None
    """PROVIDER/MODEL, or an application's name."""
    reply: Reply = field(default=Reply(""))
    """The tool calls, metadata, finish reason, usage, cost and latency of the whole attempt."""
    transcript: Transcript | None = None
    judges: Judges = field(default_factory=Judges)
    """Makes the calls that the metric's fields declare."""
    transformed_value: Any = MISSING
    """The value of the `transform` that took the place of the output."""

    @cached_property
    def json(self) -> Any:
        """The output as JSON, plain or fenced. Raises BadAnswer."""
        return self.parse(self.output)

    def parse(self, text: str) -> Any:
        try:
            return read_json(text)
        except ValueError as error:
            cause = "it was cut off at the token limit" if self.truncated else error
            raise BadAnswer(f"the output is not JSON ({cause}): {quote(text)}") from None

    @property
    def value(self) -> Any:
        """`output` as expressions and templates see it. It is parsed where the prompt has an output schema."""
        if self.is_transformed:
            return self.transformed_value
        return self.json if self.output_schema else self.output

    @property
    def is_transformed(self) -> bool:
        return self.transformed_value is not MISSING

    @property
    def truncated(self) -> bool:
        return self.reply.finish_reason == "length"

    @property
    def any_reply_truncated(self) -> bool:
        """Whether this reply, or one of an earlier step or turn, was cut off at the token limit."""
        turns = self.transcript.turns if self.transcript else ()
        for turn in turns:
            if turn.truncated:
                return True
        return self.truncated

    @property
    def turn_count(self) -> int:
        return len(self.transcript.turns) if self.transcript else 1

    @property
    def is_short(self) -> bool:
        return len(self.output) <= _SHORT_OUTPUT_CHARACTERS

    @property
    def steps(self) -> int:
        """The number of model calls that gave the output. It is 0 for a stored text."""
        return self.transcript.steps if self.transcript else 1

    @property
    def conversation(self) -> tuple[Message, ...]:
        """All the messages, up to and including the last reply."""
        if self.transcript:
            return self.transcript.messages
        added = self.reply.messages or (Message("assistant", self.output, tool_calls=self.reply.tool_calls),)
        return self.messages + added

    @cached_property
    def case(self) -> dict[str, Any]:
        """The case as expressions and templates see it."""
        fields = {"metadata": self.metadata}
        if self.expected is not None:
            fields["expected"] = self.expected
        return fields | self.variables

    @cached_property
    def response(self) -> dict[str, Any]:
        """The reply as JSON. A figure that the provider did not report is null."""
        reply = self.reply
        tokens: dict[str, int | None] = dict.fromkeys([*Usage.__struct_fields__, "total_tokens"])
        if reply.usage:
            tokens |= asdict(reply.usage)
            tokens["total_tokens"] = reply.usage.input_tokens + reply.usage.output_tokens
        return tokens | {
            "text": reply.text or self.output,
            "metadata": reply.metadata,
            "tool_calls": [asdict(call) for call in reply.tool_calls],
            "messages": [message_as_json(message) for message in self.conversation],
            "steps": self.steps,
            "finish_reason": reply.finish_reason,
            "latency_ms": reply.latency_ms or None,
            "cost_usd": None if reply.cost_usd is None else float(reply.cost_usd),
        }

    def with_output(self, value: Any) -> "Context":
        """The same attempt, with the value of a `transform` as its output."""
        return replace(self, output=as_text(value), transformed_value=value, judges=self.judges.for_other_output())

    def of_turn(self, number: int, *, all_text: bool = False) -> "Context":
        """One turn of the conversation, counted from 1. Raises BadAnswer or Unavailable if it has no reply.

        With `all_text`, the output also has what the assistant wrote beside its tool calls.
        """
        if number > self.turn_count:
            if self.transcript and self.transcript.unsent_turns:
                raise BadAnswer(f"there is no turn {number}, because the model ended the conversation with a tool call")
            turns = count(self.turn_count, "turn")
            raise Unavailable(f"there is no turn {number}, because the conversation has {turns}")
        if not self.transcript:
            return self
        transcript = self.transcript.of_turn(number)
        (turn,) = transcript.turns
        if turn.reply.fault:
            raise Unavailable(f"in turn {number}, {turn.reply.fault}")
        return replace(
            self,
            output=turn.said if all_text else turn.reply.text,
            reply=turn.reply,
            messages=transcript.opening,
            transcript=transcript,
            judges=self.judges.for_other_output(),
        )


def message_as_json(message: Message) -> dict[str, Any]:
    return {
        "role": message.role,
        "content": message.content,
        "tool_calls": [asdict(call) for call in message.tool_calls],
        "tool_call_id": message.tool_call_id,
    }
