"""Templates as promptfoo reads them. Nunjucks is Jinja's syntax with JavaScript's values, so Jinja renders it."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from jinja2 import ChainableUndefined, Undefined, pass_context
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.runtime import Context

from promptjury.templating.deadline import check_clock
from promptjury.templating.jinja import JinjaTemplate
from promptjury.templating.sandbox import Sandbox
from promptjury.templating.template import IncludedTexts, check_size


class NunjucksTemplate(JinjaTemplate):
    """A missing variable prints nothing, so every use has a fallback."""

    def __init__(self, text: str, included: IncludedTexts) -> None:
        super().__init__(text, included, _NunjucksSandbox)
        self.variables -= {"null"}
        self.uses = tuple(use._replace(has_fallback=True) for use in self.uses if use.path != ("null",))

    def render(self, values: Mapping[str, Any]) -> str:
        used = {name: _with_whole_numbers(values[name]) for name in self.variables if name in values}
        return super().render({name: _as_javascript(value) for name, value in used.items()})

    def value(self, values: Mapping[str, Any]) -> Any:
        return self.render(values)


def stringify(value: Any, indent: int | None = None) -> str:
    """JSON as JavaScript's `JSON.stringify` writes it."""
    separators = (",", ": ") if indent else (",", ":")
    return json.dumps(_with_whole_numbers(value), ensure_ascii=False, indent=indent, separators=separators)


def to_text(value: Any) -> str:
    """A value as Nunjucks prints it, except that an object is JSON and not `[object Object]`."""
    if value is None or isinstance(value, Undefined):
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join(map(to_text, value))
    return stringify(value)


class _Array(list[Any]):
    def __bool__(self) -> bool:
        return True  # In JavaScript even an empty array is true.


class _Object(dict[str, Any]):
    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items())  # Nunjucks loops over an object with `for key, value in object`.


class _Undefined(ChainableUndefined):
    """As in JavaScript, what is missing equals null."""

    def __eq__(self, other: object) -> bool:
        return other is None or isinstance(other, Undefined)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = ChainableUndefined.__hash__


def _as_javascript(value: Any) -> Any:
    if isinstance(value, list):
        return _Array(map(_as_javascript, value))
    if isinstance(value, dict):
        return _Object({key: _as_javascript(item) for key, item in value.items()})
    return value


def _with_whole_numbers(value: Any) -> Any:
    """JavaScript writes 1.0 as 1."""
    if isinstance(value, list):
        return [_with_whole_numbers(item) for item in value]
    if isinstance(value, dict):
        return {key: _with_whole_numbers(item) for key, item in value.items()}
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


@pass_context  # Without this, Jinja renders constants while it compiles, when the clock is not running.
def _finalize(_: Context, value: Any) -> str:
    check_clock()
    return to_text(value)


def _dump(value: Any, indent: int | None = None) -> str:
    return "" if isinstance(value, Undefined) else stringify(value, indent)


def _indent(text: Any, width: int = 4, first: bool = False) -> str:
    check_size(width * (to_text(text).count("\n") + 1))
    spaces = " " * width
    indented = to_text(text).replace("\n", "\n" + spaces)
    return spaces + indented if first else indented


def _round(number: float, digits: int = 0) -> float:
    """JavaScript rounds a half up, and Python rounds it to the even number."""
    scale = 10.0**digits
    return math.floor(number * scale + 0.5) / scale


def _truncate(text: Any, length: int = 255, in_word: bool = False, end: str = "...") -> str:
    whole = to_text(text)
    if len(whole) <= length:
        return whole
    last_space = whole.rfind(" ", 0, length + 1)
    cut = length if in_word or last_space < 0 else last_space
    return whole[:cut] + end


_FILTERS: dict[str, Callable[..., Any]] = {
    "dump": _dump,
    "indent": _indent,
    "length": lambda value: len(value or ""),
    "load": json.loads,
    "lower": lambda value: to_text(value).lower(),
    "round": _round,
    "safe": to_text,
    "string": to_text,
    "truncate": _truncate,
    "upper": lambda value: to_text(value).upper(),
    "urlencode": lambda value: quote(to_text(value), safe="!'()*"),
}
"""The filters that Jinja lacks, or that give another result there."""
_TEXT_MEMBERS: dict[str, Callable[[str], Any]] = {
    "length": len,
    "endsWith": lambda text: text.endswith,
    "includes": lambda text: lambda part: part in text,
    "split": lambda text: text.split,
    "startsWith": lambda text: text.startswith,
    "toLowerCase": lambda text: text.lower,
    "toUpperCase": lambda text: text.upper,
    "trim": lambda text: text.strip,
}
_ARRAY_MEMBERS: dict[str, Callable[[list[Any]], Any]] = {
    "length": len,
    "includes": lambda items: lambda item: item in items,
    "join": lambda items: lambda separator=",": separator.join(map(to_text, items)),
}


class _NunjucksWords(Extension):
    """Reads `===`, `!==` and `elseif` as `==`, `!=` and `elif`."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        previous_type = ""
        for token in stream:
            if token.test("name:elseif") and previous_type == "block_begin":
                yield token._replace(value="elif")
            elif not (token.type == "assign" and previous_type in ("eq", "ne")):
                yield token
            previous_type = token.type


class _NunjucksSandbox(Sandbox):
    def __init__(self, included: Mapping[str, str]) -> None:
        super().__init__(included)
        self.add_extension(_NunjucksWords)
        self.undefined = _Undefined
        self.finalize = _finalize
        self.globals["null"] = None
        self.filters |= _FILTERS

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Python's methods are hidden, because some share a name with one of JavaScript's and act otherwise."""
        check_clock()
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        if isinstance(obj, str) and attribute in _TEXT_MEMBERS:
            return _TEXT_MEMBERS[attribute](obj)
        if isinstance(obj, list) and attribute in _ARRAY_MEMBERS:
            return _ARRAY_MEMBERS[attribute](obj)
        if isinstance(obj, str | list | dict):
            return self.undefined(obj=obj, name=attribute)
        return super().getattr(obj, attribute)
