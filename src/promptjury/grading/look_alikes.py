"""Explaining how two texts differ when they look the same."""

import unicodedata
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import accumulate, takewhile

from promptjury.common.values import quote, shared_start

_LONGEST_SEARCHED = 100_000
_STAND_INS = {
    "'": "‘’‚‛ʼ′`´",
    '"': "“”„‟″",
    "-": "‐‑‒–—―−",
    **dict(zip("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ", strict=True)),  # Cyrillic letters
}
_PLAIN_FORMS = {variant: plain for plain, variants in _STAND_INS.items() for variant in variants}


def explain_look_alike(wanted: str, output: str) -> str | None:
    """If the output holds something that only looks like the wanted text, says how the two differ."""
    if (wanted.isascii() and output.isascii()) or len(output) > _LONGEST_SEARCHED:
        return None
    found = _find_look_alike(wanted, output)
    if found is None or found == wanted:
        return None
    start = shared_start(wanted, found)
    has = _name_first_character(found[start:])
    lacks = _name_first_character(wanted[start:])
    return f"the output has {quote(found)}, which looks the same but has {has} in place of {lacks}"


def _find_look_alike(wanted: str, output: str) -> str | None:
    target = "".join(map(_plain_form, wanted))
    forms = [_plain_form(character) for character in output]
    offset = "".join(forms).find(target)
    if not target or offset < 0:
        return None
    ends = list(accumulate(map(len, forms)))
    first = bisect_right(ends, offset)
    last = bisect_left(ends, offset + len(target))
    return output[first : last + 1]


@lru_cache(maxsize=4096)
def _plain_form(character: str) -> str:
    is_invisible = unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f"
    if is_invisible:
        return ""
    return _PLAIN_FORMS.get(character) or unicodedata.normalize("NFKD", character)


def _name_first_character(text: str) -> str:
    """Names the first character, with any accents that follow it."""
    if not text:
        return "nothing"
    characters = [text[0], *takewhile(unicodedata.combining, text[1:])]
    return " + ".join(f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in characters)
