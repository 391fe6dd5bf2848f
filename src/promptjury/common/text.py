"""Bytes to text."""

from promptjury.common.problems import Problem

_READ = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_REFUSED = ("cp932", "gb18030", "cp949", "cp1250", "cp1251", "iso8859-2")
"""Nearly any bytes pass for Windows-1252 unless its rivals compete. A guess among these is too unsure to act on."""


def decode(data: bytes, what: str = "the file") -> str:
    """Read what editors and spreadsheets write: UTF-8, UTF-16 or Windows-1252, with or without a BOM."""
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_READ + _REFUSED, compat_names=False)
    problem = Problem(f"{what} does not read as text in UTF-8, UTF-16 or Windows-1252", "Save it as UTF-8.")
    if found["encoding"] in _REFUSED:
        raise problem
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise problem from None
