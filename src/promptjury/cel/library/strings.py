"""String methods, with CEL's string extension, which cel-python lacks. Positions count code points."""

from collections.abc import Sequence
from typing import Any

from celpy.celtypes import StringType

from promptjury.cel.budget import ITEM_BYTES, allocate, timed
from promptjury.cel.library.overloads import define, from_cel_python

# Unicode's White_Space; str.strip() would also take U+001C to U+001F.
_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_QUOTED = str.maketrans(
    {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v", "\\": r"\\", '"': r"\""}
)


def _counted(text: str) -> str:
    """Counts a result that is already built. That is safe only if it is about as long as its input."""
    allocate(len(text))
    return text


def _position(text: str, index: int) -> int:
    if not 0 <= index <= len(text):
        raise ValueError(f"position out of range in a string of size {len(text)}")
    return index


def _substring(text: str, start: int, end: int | None = None) -> str:
    if end is not None and _position(text, end) < start:
        raise ValueError("the substring ends before it starts")
    return _counted(text[_position(text, start) : end])


def _index_of(text: str, part: str, start: int = 0) -> int:
    return text.find(part, _position(text, start))


def _last_index_of(text: str, part: str, start: int | None = None) -> int:
    head = text if start is None else text[: _position(text, start) + len(part)]
    found = head[::-1].find(part[::-1])  # rfind can take quadratic time
    return found if found < 0 else len(head) - found - len(part)


def _replace(text: str, old: str, new: str, limit: int = -1) -> str:
    times = text.count(old) if limit < 0 else min(limit, text.count(old))
    allocate(len(text) + times * (len(new) - len(old)))
    return text.replace(old, new, times)


def _split(text: str, separator: str, limit: int = -1) -> list[str]:
    pieces = text.count(separator) + 1 if separator else len(text)
    if limit >= 0:
        pieces = min(limit, pieces)
    if pieces == 0:
        return []
    allocate(len(text) + pieces * 4 * ITEM_BYTES)  # each piece is a new object
    if separator:
        return text.split(separator, pieces - 1)
    single_characters = list(text[: pieces - 1])
    return [*single_characters, text[pieces - 1 :]]


def _join(parts: Sequence[Any], separator: str = "") -> str:
    if not all(isinstance(part, str) for part in timed(parts)):
        raise ValueError("only a list of strings can be joined")
    allocate(sum(map(len, parts)) + len(parts) * len(separator))
    return separator.join(parts)


def _ascii_case(text: str, upper: bool) -> str:
    data = text.encode(errors="surrogatepass")  # bytes change the case of ASCII letters alone
    return _counted((data.upper() if upper else data.lower()).decode(errors="surrogatepass"))


_contains = from_cel_python("contains", bool)
define(".contains", "string string -> bool", lambda text, part: _contains(StringType(text), part))
define(".startsWith", "string string -> bool", from_cel_python("startsWith", bool))
define(".endsWith", "string string -> bool", from_cel_python("endsWith", bool))
define(".lowerAscii", "string -> string", lambda text: _ascii_case(text, upper=False))
define(".upperAscii", "string -> string", lambda text: _ascii_case(text, upper=True))
define(".trim", "string -> string", lambda text: _counted(text.strip(_SPACE)))
define(".reverse", "string -> string", lambda text: _counted(text[::-1]))
define(".charAt", "string int -> string", lambda text, index: text[_position(text, index) : index + 1])
define("strings.quote", "string -> string", lambda text: _counted(f'"{text.translate(_QUOTED)}"'))

for _optional in ("", "int"):
    define(".substring", f"string int {_optional} -> string", _substring)
    define(".indexOf", f"string string {_optional} -> int", _index_of)
    define(".lastIndexOf", f"string string {_optional} -> int", _last_index_of)
    define(".replace", f"string string string {_optional} -> string", _replace)
    define(".split", f"string string {_optional} -> list:string", _split)

define(".join", "list -> string", _join)
define(".join", "list string -> string", _join)
