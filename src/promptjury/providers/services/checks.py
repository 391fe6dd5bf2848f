"""Finds what a service could not carry of a request, so that a run stops before any call."""

from promptjury.common.problems import Problem
from promptjury.common.values import clip
from promptjury.model.messages import Media, Message, Request
from promptjury.providers.documents import PDF, is_inline, is_text
from promptjury.providers.protocols.base import Protocol

_RESERVED_PARAMETERS = {"model", "messages", "input", "contents", "stream", "stream_options", "background"}
_REPLY_COUNTS = {"n", "candidate_count", "candidateCount"}


def unsendable(request: Request, provider: str, protocol: Protocol) -> Problem | None:
    for name, value in request.parameters.items():
        if name in _RESERVED_PARAMETERS and value is not False:
            return Problem(f"`{name}` cannot be set as a parameter", "Remove it from `parameters`.")
        if name in _REPLY_COUNTS and value != 1:
            return Problem(f"only one reply of `{name}: {value}` would be graded", "Use `sampling.samples`.")
    for message in request.messages:
        if message.documents or message.media:
            problem = _unsendable_attachment(message, provider, protocol)
            if problem:
                return problem
    return None


def _unsendable_attachment(message: Message, provider: str, protocol: Protocol) -> Problem | None:
    for document in message.documents:
        if document.media_type == PDF and not protocol.host.pdf_part:
            return _takes_no_pdf(provider, document.name)
        if message.role != "user" and not is_text(document):
            return Problem(f"{document.name} is not in a user turn", "Add a user turn to carry it.")
    for media in message.media:
        if message.role not in protocol.media_roles:
            what = f"an image or a file in a turn of the role `{message.role}`"
            return Problem(f"the provider `{provider}` cannot take {what}", "Move it to a user turn.")
        problem = _unsendable_media(media, provider, protocol)
        if problem:
            return problem
    return None


def _unsendable_media(media: Media, provider: str, protocol: Protocol) -> Problem | None:
    if media.kind == "file" and not protocol.host.pdf_part:
        return _takes_no_pdf(provider, media.name or "the one in this conversation")
    if media.kind == "audio" and not protocol.takes_audio:
        return Problem(f"the provider `{provider}` cannot take audio", "Send a transcript, or use another provider.")
    if not is_inline(media) and media.kind not in protocol.fetched_kinds:
        hint = "Save the file in the repository, and list it under the case's `documents`."
        return Problem(f"the provider `{provider}` cannot fetch {clip(media.url, 80)}", hint)
    return None


def _takes_no_pdf(provider: str, name: str) -> Problem:
    hint = "Attach its text or images of its pages, or use another provider."
    return Problem(f"the provider `{provider}` cannot take a PDF, such as {name}", hint)
