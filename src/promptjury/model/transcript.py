"""All that a target did with one case: the turns, every model and tool call, and the final output."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from promptjury.model.messages import Message, Origin, Reply, ToolCall, Usage


class Turn(Struct, frozen=True):
    """What the target did in answer to one message of the user."""

    reply: Reply
    """The turn's model calls as one reply: the last text, every tool call with its result, and the summed cost."""
    messages: tuple[Message, ...] = ()
    """What the turn added to the conversation. It is empty where one request got one reply."""
    steps: int = 1
    """The number of model calls."""
    truncated_step: bool = False
    """One of those calls was cut off at the token limit, though `reply` may not show it."""

    @property
    def truncated(self) -> bool:
        return self.truncated_step or self.reply.finish_reason == "length"

    @property
    def said(self) -> str:
        """All of the assistant's text, including what it wrote beside its tool calls."""
        texts = [message.content for message in self.messages if message.role == "assistant" and message.content]
        if self.reply.text not in texts:
            texts.append(self.reply.text)
        return "\n\n".join(texts)


class Transcript(Struct, frozen=True):
    """One request with one reply is the simplest transcript."""

    opening: tuple[Message, ...]
    """The messages of the first request."""
    turns: tuple[Turn, ...]
    origin: Origin | None = None
    """Where the replies came from. It is `cache` if any of them was cached, and None for a stored output."""
    out_of_steps: bool = False
    """The model was still calling tools when it reached `max_steps`."""
    unsent_turns: int = 0
    """How many scripted turns of the user were left when the conversation could not go on."""
    user_cost_usd: Decimal | None = Decimal(0)
    """The cost of the model that played the user, or None where its price is unknown."""

    @property
    def reply(self) -> Reply:
        return combine_replies([turn.reply for turn in self.turns])

    @property
    def steps(self) -> int:
        return sum(turn.steps for turn in self.turns)

    @property
    def truncated_turns(self) -> tuple[int, ...]:
        """The turns, counted from 1, in which a reply was cut off at the token limit."""
        return tuple(number for number, turn in enumerate(self.turns, 1) if turn.truncated)

    @property
    def added_messages(self) -> tuple[Message, ...]:
        return tuple(message for turn in self.turns for message in turn.messages)

    @property
    def messages(self) -> tuple[Message, ...]:
        """The whole conversation, up to and including the last reply."""
        added = self.added_messages or (as_message(self.reply),)
        return self.opening + added

    def with_metadata(self, metadata: dict[str, Any]) -> "Transcript":
        turns = [replace(turn, reply=replace(turn.reply, metadata=metadata)) for turn in self.turns]
        return replace(self, turns=tuple(turns))

    def of_turn(self, number: int) -> "Transcript":
        """One turn, counted from 1, with all that came before it as its opening."""
        earlier = replace(self, turns=self.turns[: number - 1])
        turn = self.turns[number - 1]
        opening = self.opening + earlier.added_messages
        while turn.messages and turn.messages[0].role == "user":
            opening += turn.messages[:1]
            turn = replace(turn, messages=turn.messages[1:])
        return replace(self, opening=opening, turns=(turn,))


def as_message(reply: Reply) -> Message:
    """The reply as the assistant's turn of a conversation that goes on."""
    return Message("assistant", reply.text, tool_calls=reply.tool_calls, opaque=reply.opaque)


def combine_replies(replies: Sequence[Reply]) -> Reply:
    """The last reply, with the tool calls of them all, and with their tokens, cost and latency added up."""
    if len(replies) == 1:
        return replies[0]
    thoughts = [reply.thinking for reply in replies if reply.thinking]
    return replace(
        replies[-1],
        thinking="\n\n".join(thoughts) or None,
        tool_calls=tuple(call for reply in replies for call in reply.tool_calls),
        usage=_total_usage(replies),
        cost_usd=total_cost(reply.cost_usd for reply in replies),
        latency_ms=sum(reply.latency_ms for reply in replies),
        retries=sum(reply.retries for reply in replies),
        artifacts=[artifact for reply in replies for artifact in reply.artifacts],
    )


def total_cost(costs: Iterable[Decimal | None]) -> Decimal | None:
    """The sum, or None if any of the costs is unknown."""
    total = Decimal(0)
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


def _total_usage(replies: Sequence[Reply]) -> Usage | None:
    counts = [astuple(reply.usage) for reply in replies if reply.usage]
    if len(counts) < len(replies):
        return None
    return Usage(*map(sum, zip(*counts, strict=True)))


def combine_origins(origins: Sequence[Origin | None]) -> Origin | None:
    """One cached reply makes the whole transcript less than fresh."""
    if "cache" in origins:
        return "cache"
    return next((origin for origin in origins if origin), None)


def split_into_turns(messages: Sequence[Message], whole: Reply) -> tuple[Turn, ...]:
    """The turns of a stored conversation, or none if it has only one. The last gets all the tokens and the cost."""
    starts = [0]
    for index, (previous, message) in enumerate(pairwise(messages), 1):
        if message.role == "user" and previous.role != "user":  # people often send several messages in a row
            starts.append(index)
    if len(starts) < 2:
        return ()
    turns = []
    remaining_calls = list(whole.tool_calls)
    for start, end in pairwise([*starts, len(messages)]):
        answers = [message for message in messages[start:end] if message.role == "assistant"]
        if end < len(messages):
            text = answers[-1].content if answers else ""
            reply = Reply(text, usage=whole.usage and Usage(), cost_usd=Decimal(0))
            call_count = sum(len(answer.tool_calls) for answer in answers)
        else:
            reply = whole
            call_count = len(remaining_calls)  # an application may list calls that none of its messages has
        reply = replace(reply, tool_calls=tuple(remaining_calls[:call_count]))
        del remaining_calls[:call_count]
        turns.append(Turn(reply, tuple(messages[start:end]), len(answers)))
    return tuple(turns)


def calls_with_results(messages: Sequence[Message]) -> tuple[ToolCall, ...]:
    """Every tool call of a logged conversation, each with the content of the message that answered it."""
    calls: list[ToolCall] = []
    unanswered: list[int] = []
    for message in messages:
        for call in message.tool_calls:
            unanswered.append(len(calls))
            calls.append(call)
        if message.role != "tool":
            continue
        # Logs reuse ids and sometimes have none, so an answer goes to the first call that is still waiting for it.
        waiting = [index for index in unanswered if message.tool_call_id in (None, calls[index].id)]
        if waiting:
            unanswered.remove(waiting[0])
            calls[waiting[0]] = replace(calls[waiting[0]], result=message.content)
    return tuple(calls)
