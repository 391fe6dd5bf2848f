"""Attached files, recognised by their content."""

import posixpath
from hashlib import sha256

from promptjury.common import limits
from promptjury.common.problems import Problem, Source
from promptjury.common.text import decode
from promptjury.model.messages import Document
from promptjury.project.project import Project
from promptjury.syntax.parsing import check_json

_BINARY = {"pdf": "application/pdf", "png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg"}
_TEXT = {"json": "application/json", "csv": "text/csv"}
_HINT = "Attach PDF, PNG, JPEG, JSON, CSV or plain text."


def describe_document(project: Project, path: str) -> Document:
    data = project.files.read(path, limits.DOCUMENT_BYTES)
    relative = posixpath.relpath(path, project.path())
    return Document(posixpath.basename(path), relative, _media_type(data, path), len(data), sha256(data).hexdigest())


def _media_type(data: bytes, path: str) -> str:
    import filetype

    suffix, found = path.rpartition(".")[2].lower(), filetype.guess_mime(data[:8192])
    if not data:
        raise Problem(f"`{path}` is empty", _HINT)
    if found in _BINARY.values():
        return str(found)
    if suffix in _BINARY:
        raise Problem(f"`{path}` is not a {suffix.upper()} file inside", "Export it again.")
    text = "\0" if found and b"\0" in data[:8192] else decode(data, f"`{path}`")
    if "\0" in text:
        raise Problem(f"`{path}` is {found or 'binary'}, which cannot be attached", _HINT)
    if suffix == "json":
        check_json(text, Source(path))
    return _TEXT.get(suffix, "text/plain")
