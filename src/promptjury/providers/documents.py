"""The bytes of attached files, read when a call needs them."""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from promptjury.common.text import decode
from promptjury.model.messages import Document, Media
from promptjury.providers.errors import CallError

PDF = "application/pdf"


def is_text(document: Document) -> bool:
    return document.media_type.startswith("text/") or document.media_type == "application/json"


def read_document(root: Path, document: Document) -> bytes:
    try:
        with (root / document.path).open("rb") as file:
            data = file.read(document.size + 1)
    except OSError as error:
        raise CallError(f"the document {document.path} cannot be read: {error.strerror}") from None
    if sha256(data).hexdigest() != document.digest:
        raise CallError(f"the document {document.path} has changed since the suite was loaded. Start a new run")
    return data


def document_text(root: Path, document: Document) -> str:
    return decode(read_document(root, document))


def document_base64(root: Path, document: Document) -> str:
    return b64encode(read_document(root, document)).decode()


def as_media(root: Path, document: Document) -> Media:
    """An attached image or PDF, as if it were written in the message."""
    url = f"data:{document.media_type};base64,{document_base64(root, document)}"
    return Media("file" if document.media_type == PDF else "image", url, name=document.name)


def is_inline(media: Media) -> bool:
    return media.url.startswith("data:")


def inline_data(media: Media) -> tuple[str, str]:
    """The media type and the base64 of a `data:` URL."""
    header, _, data = media.url.partition(";base64,")
    return header.removeprefix("data:"), data


def delimited(root: Path, document: Document) -> str:
    """A text document with its name, between tags that its content cannot close."""
    text = document_text(root, document)
    tag = f"document-{document.digest[:12]}" if "</document" in text.lower() else "document"
    return f"<{tag} name={json.dumps(document.name, ensure_ascii=False)}>\n{text}\n</{tag}>"
