"""The values of literals. cel-python's own reading drops line breaks and keeps escapes that it does not know."""

import math
import re
from typing import Any

from celpy.celtypes import IntType, UintType
from celpy.evaluation import CEL_ESCAPES
from lark import Token

from promptjury.cel.errors import ExpressionError
from promptjury.cel.library.conversions import encoded
from promptjury.common.values import clip

_SIMPLE = {**CEL_ESCAPES, "\\?": "?", "\\`": "`"}
_ESCAPE = re.compile(r"(\\(?:[0-3][0-7]{2}|[xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[\s\S]))")


def read_literal(token: Token) -> Any:
    if token.type == "STRING_LIT":
        return _quoted(token)
    try:
        if token.type == "INT_LIT":
            return int(IntType(token.value))
        if token.type == "UINT_LIT":
            return UintType(token[:-1])
        number = float(token)
        if math.isfinite(number):
            return number
    except ValueError:
        pass
    hint = "Numbers have 64 bits. Write a larger integer as a double, such as 1e20."
    raise ExpressionError(f"The number {clip(token, 40)} is out of range", hint, token.start_pos or 0)


def _quoted(token: Token) -> str | bytes:
    quoted = token.lstrip("bBrR")
    prefix = token[: -len(quoted)].lower()
    quotes = 3 if quoted.startswith(quoted[0] * 3) else 1
    body = quoted[quotes:-quotes]
    offset = (token.start_pos or 0) + len(prefix) + quotes
    data = bytearray()
    pieces = [body] if "r" in prefix else _ESCAPE.split(body)
    for index, piece in enumerate(pieces):
        is_escape = index % 2 == 1
        data += _unescaped(piece, "b" in prefix, offset) if is_escape else encoded(piece)
        offset += len(piece)
    return bytes(data) if "b" in prefix else data.decode()


def _unescaped(escape: str, in_bytes: bool, offset: int) -> bytes:
    if escape in _SIMPLE:
        return _SIMPLE[escape].encode()
    if len(escape) > 2:
        code = int(escape[1:], 8) if escape[1].isdigit() else int(escape[2:], 16)
        if in_bytes and escape[1] not in "uU":
            return bytes([code])
        if not in_bytes and code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
            return chr(code).encode()
    hint = 'Double the backslash, or write a pattern as a raw string: r"\\d+".'
    raise ExpressionError(f"Invalid escape `{escape.strip()}`", hint, offset)
