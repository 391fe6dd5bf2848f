"""One sample of one case, with its grades."""

from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from promptjury.model.grades import AssertionResult
from promptjury.model.messages import FinishReason, Message, Origin, Reply, ToolCall, Usage
from promptjury.model.transcript import Transcript, Turn, split_into_turns

Outcome = Literal["passed", "failed", "errored"]


class Labels(Struct):
    """A classifier's answer beside the right one. `predicted` is null where the output names no class."""

    expected: str
    predicted: str | None


class Attempt(Struct, kw_only=True):
    """One sample of one case: the reply and its grades. `output` is null where no reply came."""

    status: Outcome
    score: float | None = None
    output: str | None = None
    error: str | None = None
    """Why there was nothing to grade."""
    rejected: bool = False
    """The error is this request's own, such as its length or a content filter, and no outage."""
    not_recorded: bool = False
    """The recording that was being replayed has no reply for one of this attempt's calls."""
    halted: str | None = None
    """Why no further call could be made, if this attempt met that: a bad key, a dead endpoint, the cost cap."""
    thinking: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    """Every call of the attempt, each with its result where a tool answered."""
    messages: tuple[Message, ...] = ()
    """The transcript after the case's own `messages`. It is empty where one request got one reply."""
    steps: int = 1
    """The number of model calls that the candidate made."""
    out_of_steps: bool = False
    """The model was still calling tools when it reached `max_steps`, which fails the attempt."""
    unsent_turns: int = 0
    """How many scripted turns of the user were left when the conversation could not go on."""
    finish_reason: FinishReason | None = None
    """Of the last reply."""
    truncated: bool = False
    """Some reply of the candidate was cut off at the token limit."""
    truncated_turns: tuple[int, ...] = ()
    """The turns, counted from 1, in which that happened."""
    origin: Origin | None = None
    usage: Usage | None = None
    cost_usd: Decimal | None = Decimal(0)
    """Of the candidate's call; null where its price is unknown. Judges' costs are on the assertions."""
    user_cost_usd: Decimal | None = Decimal(0)
    """Of the model that played the user."""
    latency_ms: int | None = None
    transport_retries: int = 0
    metadata: dict[str, Any] = {}
    artifacts: list[Any] = []
    labels: Labels | None = None
    human_passed: bool | None = None
    """People's verdict on the case, in a suite with `calibration`."""
    assertions: list[AssertionResult] = []

    def add_transcript(self, transcript: Transcript) -> None:
        self.user_cost_usd = transcript.user_cost_usd
        if not transcript.turns:
            return
        reply = transcript.reply
        self.output = reply.text
        self.thinking = reply.thinking
        self.tool_calls = reply.tool_calls
        self.messages = tuple(replace(message, opaque={}) for message in transcript.added_messages)
        self.steps = transcript.steps
        self.out_of_steps = transcript.out_of_steps
        self.finish_reason = reply.finish_reason
        self.unsent_turns = transcript.unsent_turns
        self.truncated_turns = transcript.truncated_turns
        self.truncated = bool(self.truncated_turns)
        self.origin = transcript.origin
        self.usage = reply.usage
        self.cost_usd = reply.cost_usd
        self.latency_ms = reply.latency_ms
        self.transport_retries = reply.retries
        self.metadata = reply.metadata
        self.artifacts = reply.artifacts

    def transcript(self, opening: tuple[Message, ...]) -> Transcript | None:
        """What a stored attempt holds, so that it can be graded again. It is None where there was nothing to grade."""
        if self.output is None or self.error:
            return None
        reply = Reply(
            self.output,
            thinking=self.thinking,
            tool_calls=self.tool_calls,
            finish_reason=self.finish_reason or "stop",
            usage=self.usage,
            cost_usd=self.cost_usd,
            latency_ms=self.latency_ms or 0,
            metadata=self.metadata,
            artifacts=self.artifacts,
        )
        turns = list(split_into_turns(self.messages, reply)) or [Turn(reply, self.messages, self.steps)]
        for number, turn in enumerate(turns, 1):
            if number in self.truncated_turns:
                ending = turn.reply.finish_reason if number == len(turns) else "length"
                turns[number - 1] = replace(turn, reply=replace(turn.reply, finish_reason=ending), truncated_step=True)
        return Transcript(
            opening,
            tuple(turns),
            out_of_steps=self.out_of_steps,
            unsent_turns=self.unsent_turns,
            user_cost_usd=self.user_cost_usd,
        )
