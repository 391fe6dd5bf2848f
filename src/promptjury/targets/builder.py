"""A prompt that the user's own function or command builds."""

from typing import Any

from promptjury.calls.caller import Caller
from promptjury.common.values import quote
from promptjury.model.code import UserCode
from promptjury.model.messages import Message
from promptjury.model.suite import Case, Prompt
from promptjury.providers.errors import CallError
from promptjury.providers.message_forms import FormError, read_messages
from promptjury.targets.rendering import Rendered


async def build_prompt(builder: UserCode, prompt: Prompt, case: Case, caller: Caller) -> Rendered:
    """Raises CallError."""
    built = await caller.run_variant_code(builder, case.fields_with(prompt.vars), role="prompt")
    messages = _as_messages(built, case)
    text = "\n\n".join(message.content for message in messages)
    return Rendered(text, messages + case.messages, {})


def _as_messages(built: Any, case: Case) -> tuple[Message, ...]:
    if isinstance(built, dict) and built.get("error"):
        raise CallError(f"the prompt's code reported an error: {quote(built['error'], 1500)}")
    if isinstance(built, dict) and "messages" in built:
        built = built["messages"]
    if isinstance(built, str) and built.strip():
        return (Message("system" if case.messages else "user", built),)
    if not isinstance(built, list) or not built:
        raise CallError(f"the prompt's code must give text or a list of messages, but it gave {quote(built)}")
    try:
        return read_messages(built)
    except FormError as error:
        raise CallError(f"the prompt's code gave a message that cannot be sent: {error}") from None
