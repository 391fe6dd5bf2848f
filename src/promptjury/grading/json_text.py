"""Finding JSON inside prose: in an output, or in a judge's reply. Nothing is repaired or guessed."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from promptjury.cel.json_text import decode_json, fenced_blocks
from promptjury.common.values import too_deep, well_formed

_JSON_START = re.compile(r'\{\s*["}]|\[\s*[-\d"\[\]{tfn]')
_MOST_STARTS = 10_000


def embedded_json(text: str) -> Iterator[Any]:
    """Each outermost JSON object or list that stands anywhere in the text."""
    decoder = json.JSONDecoder(parse_constant=_refuse_constant)
    position = 0
    for start in islice(_JSON_START.finditer(text), _MOST_STARTS):
        if start.start() < position:
            continue
        try:
            value, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            position = error.pos  # a piece of a broken object is not an object that the model gave
            continue
        except (ValueError, RecursionError):
            return
        if not too_deep(value):
            yield value


def read_verdict(text: str) -> Any:
    """A judge's JSON. A reply that can be read in two ways is refused, because it may be quoting the candidate."""
    try:
        return _decode_verdict(text)
    except ValueError:
        body = _only_body(text)
        if body is None:
            raise
    before, _, after = text.rpartition(body)
    if "{" in before or "{" in after or "score" in after.casefold():
        raise ValueError("it holds more than one verdict")
    return _decode_verdict(body)


def _only_body(text: str) -> str | None:
    bodies = fenced_blocks(text)
    if bodies:
        return bodies[0] if len(bodies) == 1 else None
    # With no fence, the object must stand on lines of its own. One inside a sentence may be a quotation.
    before, opening, rest = text.partition("{")
    inside, closing, after = rest.rpartition("}")
    shares_a_line = before.rpartition("\n")[2].strip() or after.partition("\n")[0].strip()
    return opening + inside + closing if closing and not shares_a_line else None


def _decode_verdict(text: str) -> Any:
    """Judges often put raw line breaks in their reasoning, so this is not strict about them."""
    try:
        value = json.loads(
            text.lstrip("\ufeff"),
            strict=False,
            object_pairs_hook=_without_repeats,
            parse_constant=_refuse_constant,
        )
        return decode_json(well_formed(json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise ValueError("it nests too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("it gives a key twice")
    return fields


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"{name} is not a JSON number")
