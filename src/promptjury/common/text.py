"""Turns the bytes of a user's file into text."""

from contextlib import suppress

from promptjury.common.problems import Problem

_WINDOWS_1252 = "cp1252"
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii")
_RIVALS = ("cp932", "gb18030", "cp949", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "iso8859-2")
"""Almost any bytes are valid Windows-1252. These encodings compete with it, so that they are refused, not misread."""
_SHORT_BYTES = 200
_NEAR_TIE = 0.02
"""A line or two give little evidence. Windows-1252 is far more common than its rivals, so there it wins a near tie."""


def decode(data: bytes, what: str = "the file") -> str:
    """Reads what editors and spreadsheets write: UTF-8, UTF-16 or Windows-1252, with or without a BOM."""
    with suppress(UnicodeDecodeError):
        # UTF-16 with no BOM can be valid UTF-8 too, but it has zero bytes.
        return data.decode(_guess_encoding(data, what) if b"\0" in data else "utf-8-sig")
    try:
        return data.decode(_guess_encoding(data, what))
    except UnicodeDecodeError:
        raise _unreadable(what) from None


def _guess_encoding(data: bytes, what: str) -> str:
    import chardet  # it takes 70 ms and 35 MB to load, which a UTF-8 file does not need

    best, *others = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) + 1,
        include_encodings=(*_UNICODE, _WINDOWS_1252, *_RIVALS),
        compat_names=False,
    )
    encoding = best["encoding"] or "utf-8"
    if encoding not in _RIVALS:
        return encoding
    if data.decode(encoding, "replace") == data.decode(_WINDOWS_1252, "replace"):
        return _WINDOWS_1252
    close = [guess["encoding"] for guess in others if guess["confidence"] >= best["confidence"] - _NEAR_TIE]
    if len(data) < _SHORT_BYTES and _WINDOWS_1252 in close:
        return _WINDOWS_1252
    raise _unreadable(what)


def _unreadable(what: str) -> Problem:
    return Problem(f"{what} is not text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8.")
