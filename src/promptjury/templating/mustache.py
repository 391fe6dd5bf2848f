"""Templates in Mustache's syntax, rendered by mstache. Nothing is escaped, and a missing variable is an error."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import mstache

from promptjury.common.values import MISSING, as_text, dig, well_formed
from promptjury.templating.deadline import check_clock, start_clock
from promptjury.templating.template import (
    IncludedTexts,
    Template,
    TemplateError,
    Use,
    join_within_limit,
    missing_include,
    missing_variable,
    split_path,
)

# mstache marks the kind of each token with three flags.
_VARIABLE = (False, True, False)
_PARTIAL = (True, False, False)
_SECTION_START = (True, False, True)
_SECTION_END = (True, True, True)


class MustacheTemplate(Template):
    def __init__(self, text: str, included: IncludedTexts) -> None:
        super().__init__(text)
        self._partials = dict(included)
        self.uses = tuple(_find_uses(text, self._partials))
        self.variables = frozenset(str(use.path[0]) for use in self.uses if not use.has_fallback)
        self.includes = tuple(token.name for token in _tokens(text) if token.kind == _PARTIAL)

    def render(self, values: Mapping[str, Any]) -> str:
        start_clock()
        pieces = mstache.stream(
            self.text,
            dict(values),
            resolver=self._partial,
            getter=_look_up,
            stringify=_to_bytes,
            escape=lambda data: data,
        )
        try:
            return join_within_limit(pieces)
        except RecursionError:
            raise TemplateError("the template includes itself without end", "Check its partials.") from None

    def _partial(self, name: Any) -> str:
        if name not in self._partials:
            raise missing_include(name)
        return self._partials[name]


def _find_uses(text: str, partials: Mapping[str, str], in_section: bool = False) -> Iterator[Use]:
    """A name inside a section may be a field of the section's item, so the data need not have it."""
    depth = int(in_section)
    position = 0
    for token in _tokens(text):
        position = max(position, text.find(token.name, position))
        if token.kind in (_VARIABLE, _SECTION_START) and token.name != ".":
            yield Use(
                split_path(token.name),
                line=text.count("\n", 0, position) + 1,
                conditional=depth > 0 or token.kind == _SECTION_START,
                has_fallback=depth > 0,
                printed=token.kind == _VARIABLE,
            )
        if token.kind == _SECTION_START:
            depth += 1
        elif token.kind == _SECTION_END:
            depth -= 1
        elif token.kind == _PARTIAL and token.name in partials:
            others = {name: partial for name, partial in partials.items() if name != token.name}
            for use in _find_uses(partials[token.name], others, in_section=depth > 0):
                yield use._replace(line=1)


class _Token(NamedTuple):
    kind: tuple[bool, ...]
    name: str


def _tokens(text: str) -> list[_Token]:
    try:
        _, tokens, _ = mstache.tokenize(text.encode())
    except mstache.TokenException as error:
        hint = "Close each tag and each section. For text with literal braces, set `syntax: none`."
        raise TemplateError(f"the template is not valid: {error}", hint) from None
    return [_Token(token[:3], token[3].decode()) for token in tokens]


@dataclass(frozen=True)
class _Absent:
    """A name with no value. A section takes it as false, and printing it is an error."""

    path: str
    known: Collection[str] = ()

    def __bool__(self) -> bool:
        return False


def _look_up(scope: Any, outer_scopes: Sequence[Any], path: Any, default: Any = None) -> Any:
    """Reads fields only. mstache's own lookup would also find Python attributes, such as a string's `title`."""
    check_clock()
    if path == ".":
        return scope
    name = path.partition(".")[0]
    for each in (scope, *reversed(outer_scopes)):
        if isinstance(each, dict) and name in each:
            value = dig(each, path)
            return _Absent(path) if value is MISSING else value
    data = outer_scopes[0] if outer_scopes else scope
    return _Absent(path, data)


def _to_bytes(value: Any, text: bool) -> bytes:
    if isinstance(value, _Absent):
        raise missing_variable(value.path, value.known)
    return b"" if value is None else well_formed(as_text(value)).encode()
