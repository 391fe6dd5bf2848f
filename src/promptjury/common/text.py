"""Bytes to text."""

from promptjury.common.problems import Problem

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def decode(data: bytes) -> str:
    """Read what editors and spreadsheets write: UTF-8, UTF-16 or Windows-1252, with or without a BOM."""
    import chardet

    try:
        return data.decode(
            chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
        )
    except UnicodeDecodeError:
        raise Problem("the file is not text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8.") from None
