"""Separates a model's thinking from its answer, where a server leaves both in the reply's text."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from promptjury.common.values import MISSING
from promptjury.model.messages import Reply
from promptjury.providers.replies import parse_json

_SPECIAL_TAGS = {
    "<think>": "</think>",  # DeepSeek, Qwen, GLM and most other open models
    "[THINK]": "[/THINK]",  # Magistral
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",  # Kimi
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss, on a server that does not parse it
}
_ORDINARY_TAGS = {
    "<reasoning>": "</reasoning>",  # gpt-oss and Kimi on Bedrock
    "<thinking>": "</thinking>",  # Nova and Claude, when they have tools
    "<thought>": "</thought>",  # Gemini over Chat Completions, and EXAONE
}
"""A prompt may ask for one of these as part of the answer."""

_TAGS = _SPECIAL_TAGS | _ORDINARY_TAGS
_OPENING = re.compile(r"\s*(" + "|".join(map(re.escape, _TAGS)) + ")")
_CLOSING_ALONE = re.compile(r"(?<![ `'\"])</(?:seed:)?think>")
"""The end of thinking that the chat template opened. After a space or a quote, the tag is only being spoken of."""
_HARMONY_TURN_BREAK = "<|end|><|start|>assistant"


def without_thinking(reply: Reply, request_mentions: Callable[[str], bool]) -> Reply:
    """The reply with the thinking that leads its text, even if never closed, moved to `Reply.thinking`."""
    thoughts, answer = _split_leading_blocks(reply.text, request_mentions)
    if not thoughts and not reply.thinking:
        thoughts, answer = _split_at_closing_tag(reply.text, request_mentions)
    if not thoughts:
        return reply
    paragraphs = [reply.thinking or "", *(thought.strip() for thought in thoughts)]
    return replace(reply, text=answer.lstrip(), thinking="\n\n".join(filter(None, paragraphs)) or None)


def _split_leading_blocks(text: str, request_mentions: Callable[[str], bool]) -> tuple[list[str], str]:
    thoughts = []
    start = 0
    while opening := _OPENING.match(text, start):
        tag = opening[1]
        if tag in _ORDINARY_TAGS and request_mentions(tag):
            break
        end = text.find(_TAGS[tag], opening.end())
        if end < 0:
            end = len(text)
        thoughts.append(text[opening.end() : end].removesuffix(_HARMONY_TURN_BREAK))
        start = min(end + len(_TAGS[tag]), len(text))
    return thoughts, text[start:]


def _split_at_closing_tag(text: str, request_mentions: Callable[[str], bool]) -> tuple[list[str], str]:
    closing = _CLOSING_ALONE.search(text) if "think>" in text else None
    if not closing:
        return [], text
    before = text[: closing.start()]
    is_part_of_answer = closing[0].replace("/", "") in before or parse_json(text) is not MISSING
    # Case data that holds the tag could make a model repeat it, and so hide all that the model said before.
    if is_part_of_answer or request_mentions(closing[0]):
        return [], text
    return [before], text[closing.end() :]
