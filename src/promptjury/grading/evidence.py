"""What a judge is shown of an attempt: its input and its transcript, and never the rest of the case."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace
from pydantic.alias_generators import to_snake

from promptjury.common.values import as_text, digest
from promptjury.grading.context import Context
from promptjury.model.messages import Document, Message, ToolCall
from promptjury.model.suite import RESERVED_FIELDS

INPUT_NAMES = frozenset(
    {
        *("input", "inputs", "question", "q", "query", "prompt", "instruction", "instructions", "request", "task"),
        *("message", "text", "user_input", "user_message", "user_query", "user_question", "user_prompt"),
    }
)
_ANSWER_WORDS = frozenset({"answer", "expected", "gold", "ideal", "label", "reference", "solution", "target", "truth"})


def input_of(context: Context) -> Any:
    """What the candidate was asked: the conversation up to the user's last turn, or else the case's input fields."""
    asked, _ = _split_conversation(context)
    conversation = "\n\n".join(map(_message_as_text, asked))
    return conversation or context.rendered_input or input_fields(context)


def input_fields(context: Context) -> dict[str, Any]:
    """With no prompt, nothing says which fields are the input. Any other may be the answer key, so few are taken."""
    fields = candidate_fields(context)
    named = {name: value for name, value in fields.items() if to_snake(name) in INPUT_NAMES}
    is_stored = context.steps == 0 or bool(context.output_fields)
    if named or is_stored or context.documents or len(fields) != 1:
        return named
    (name,) = fields  # the application can have been asked through no other field
    return fields if _ANSWER_WORDS.isdisjoint(to_snake(name).split("_")) else {}


def candidate_fields(context: Context) -> dict[str, Any]:
    """The fields that might be the case's input."""
    excluded = {*RESERVED_FIELDS, "expected", *context.output_fields, *context.label_fields}
    return {name: value for name, value in context.variables.items() if name not in excluded}


def steps_of(context: Context) -> dict[str, Any]:
    """What the candidate did between the user's last turn and its output."""
    _, answered = _split_conversation(context)
    ends_with_output = bool(answered) and answered[-1].role == "assistant"
    if ends_with_output and not (has_several_steps(context) and answered[-1].tool_calls):
        answered = answered[:-1]
    # An application may list its calls and give no messages for them.
    added = context.conversation[len(context.messages) :]
    calls_are_shown = has_several_steps(context) and any(message.tool_calls for message in added)
    return {
        "transcript": transcript_text(answered),
        "tool_calls": [] if calls_are_shown else [_call_as_json(call) for call in context.reply.tool_calls],
    }


def transcript_text(messages: Sequence[Message]) -> str:
    return "\n".join(as_text(_message_as_json(message)) for message in messages)


def has_several_steps(context: Context) -> bool:
    return len(context.conversation) > len(context.messages) + 1


def delimit(evidence: Mapping[str, Any]) -> tuple[str, str]:
    """The evidence in tagged blocks, and the mark that ends each tag.

    The mark is a digest of the evidence, which the evidence cannot hold, so it cannot close its own block.
    """
    mark = digest(evidence, 12)
    blocks = [f"<{kind}-{mark}>\n{as_text(value)}\n</{kind}-{mark}>" for kind, value in evidence.items()]
    return "\n\n".join(blocks), mark


def without_blanks(evidence: Mapping[str, Any]) -> dict[str, Any]:
    return {kind: value for kind, value in evidence.items() if value not in (None, "", [], {})}


def evidence_message(text: str, documents: tuple[Document, ...], conversation: Sequence[Message]) -> Message:
    """The judge's user turn. It carries the case's documents, and the images in the conversation."""
    media = [replace(each, position=len(text)) for message in conversation for each in message.media]
    return Message("user", text, documents, media=tuple(media))


def _split_conversation(context: Context) -> tuple[Sequence[Message], Sequence[Message]]:
    """Cuts the conversation after all that the candidate was given, which ends with the user's last turn."""
    conversation = context.conversation
    cut = len(context.messages)
    for index, message in enumerate(conversation):
        if message.role == "user":
            cut = max(cut, index + 1)
    return conversation[:cut], conversation[cut:]


def _message_as_text(message: Message) -> str:
    calls = [f"[calls {call.name} with {as_text(call.arguments)}]" for call in message.tool_calls]
    return f"{message.role}: " + "\n".join(filter(None, [message.content, *calls]))


def _message_as_json(message: Message) -> dict[str, Any]:
    """As JSON, a tool's answer cannot pass itself off as a further turn."""
    fields: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.tool_calls:
        fields["tool_calls"] = [_call_as_json(replace(call, result=None)) for call in message.tool_calls]
    if message.tool_call_id:
        fields["tool_call_id"] = message.tool_call_id
    if message.is_error:
        fields["is_error"] = True
    return fields


def _call_as_json(call: ToolCall) -> dict[str, Any]:
    fields = {"name": call.name, "arguments": call.arguments, "id": call.id}
    if call.result is not None:
        fields["result"] = call.result
    return fields
