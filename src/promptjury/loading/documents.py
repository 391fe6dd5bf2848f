"""Describes the files that a case attaches. A file's type is told from its content, not only from its name."""

import posixpath
from hashlib import sha256

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.text import decode
from promptjury.model.messages import Document
from promptjury.project.project import Project
from promptjury.syntax.parsing import check_json

_BINARY_TYPES = {"pdf": "application/pdf", "png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg"}
_TEXT_TYPES = {"json": "application/json", "csv": "text/csv"}
_HEAD_BYTES = 8192
_HINT = "Attach PDF, PNG, JPEG, JSON, CSV or plain text."


def describe_document(project: Project, path: str) -> Document:
    data = project.files.read(path, limits.DOCUMENT_BYTES)
    return Document(
        name=posixpath.basename(path),
        path=posixpath.relpath(path, project.path()),
        media_type=_media_type(data, path),
        size=len(data),
        digest=sha256(data).hexdigest(),
    )


def _media_type(data: bytes, path: str) -> str:
    import filetype

    if not data:
        raise Problem(f"`{path}` is empty", _HINT)
    suffix = path.rpartition(".")[2].lower()
    head = data[:_HEAD_BYTES]
    detected = filetype.guess_mime(head)
    if detected in _BINARY_TYPES.values():
        return str(detected)
    if suffix in _BINARY_TYPES:
        raise Problem(f"`{path}` is not a {suffix.upper()} file, despite its name", "Export it again.")
    if detected and b"\0" in head:  # a text may start with another format's signature by chance
        raise Problem(f"`{path}` is {detected}, which cannot be attached", _HINT)
    text = decode(data, f"`{path}`")
    if "\0" in text:
        raise Problem(f"`{path}` is a binary file, which cannot be attached", _HINT)
    if suffix == "json":
        check_json(text, Source(path))
    return _TEXT_TYPES.get(suffix, "text/plain")
