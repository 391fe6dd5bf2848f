"""Jinja templates that hold only text and `{{name}}`. Most prompts do, and they render without importing Jinja."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from promptjury.common.values import as_text
from promptjury.templating.template import Template, Use, join_within_limit, missing_variable

BLANK = re.compile(r"\{\{ *(\w+) *\}\}")
"""A bare variable in Jinja's syntax."""

_TAG_START = re.compile(r"\{[{%#]|\{\Z")
_LINE_BREAK = re.compile(r"\r\n?")
_JINJA_WORDS = {"true", "false", "none", "True", "False", "None", "not", "self"}


def is_simple(text: str) -> bool:
    pieces = BLANK.split(text)
    if any(_TAG_START.search(literal) for literal in pieces[::2]):
        return False
    return all(name.isidentifier() and name not in _JINJA_WORDS for name in pieces[1::2])


class SimpleTemplate(Template):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        # Jinja turns each line break of a template into \n.
        self._pieces = BLANK.split(_LINE_BREAK.sub("\n", text))
        self._names = self._pieces[1::2]
        self._is_one_variable = BLANK.fullmatch(text) is not None
        self.variables = frozenset(self._names)
        self.uses = tuple(self._find_uses())

    def _find_uses(self) -> Iterator[Use]:
        line = 1
        for text_before, name in zip(self._pieces[::2], self._names, strict=False):
            line += text_before.count("\n")
            yield Use((name,), line, printed=True)

    def render(self, values: Mapping[str, Any]) -> str:
        pieces = self._pieces.copy()
        pieces[1::2] = [as_text(_read(name, values)) for name in self._names]
        return join_within_limit(pieces)

    def value(self, values: Mapping[str, Any]) -> Any:
        if self._is_one_variable:
            return _read(self._names[0], values)
        return self.render(values)


def _read(name: str, values: Mapping[str, Any]) -> Any:
    if name not in values:
        raise missing_variable(name, values)
    return values[name]
