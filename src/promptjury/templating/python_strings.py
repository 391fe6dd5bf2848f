"""Templates in Python's own two syntaxes: `{name}` and `$name`."""

import string
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from promptjury.common.values import MISSING, as_text, dig
from promptjury.templating.template import (
    Template,
    TemplateError,
    Use,
    check_size,
    join_within_limit,
    missing_variable,
    split_path,
)

_BRACE_HINT = "Write a literal brace twice: {{ or }}."
_MAX_WIDTH_DIGITS = 5


class _Field(NamedTuple):
    path: str
    format_spec: str
    conversion: str | None
    line: int

    def render(self, values: dict[str, Any]) -> str:
        value = dig(values, self.path)
        if value is MISSING:
            raise missing_variable(self.path, values)
        try:
            value = string.Formatter().convert_field(value, self.conversion)
            return format(value, self.format_spec) if self.format_spec else as_text(value)
        except (ValueError, TypeError, OverflowError) as error:
            raise TemplateError(f"`{self.path}` cannot be formatted: {error}", "Check its format.") from None


class FormatTemplate(Template):
    """`{name}`, as `str.format` reads it, except that `{a.b}` reads a field and never a Python attribute."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        try:
            self._pieces = list(_parse_format(text))
        except ValueError as error:
            raise TemplateError(f"the template is not valid: {error}", _BRACE_HINT) from None
        fields = [piece for piece in self._pieces if isinstance(piece, _Field)]
        self.variables = frozenset(field.path.partition(".")[0] for field in fields)
        self.uses = tuple(Use(split_path(field.path), field.line, printed=True) for field in fields)
        for name in self.variables:
            if not name.isidentifier():
                raise TemplateError(f"`{{{name[:40]}}}` is not the name of a variable", _BRACE_HINT)
        for field in fields:
            if sum(map(str.isdigit, field.format_spec)) > _MAX_WIDTH_DIGITS:
                raise TemplateError("a field's width is too large", "Use a width of at most five digits.")

    def render(self, values: Mapping[str, Any]) -> str:
        fields = dict(values)
        return join_within_limit(piece if isinstance(piece, str) else piece.render(fields) for piece in self._pieces)


def _parse_format(text: str) -> Iterator[str | _Field]:
    line = 1
    for literal, name, format_spec, conversion in string.Formatter().parse(text):
        yield literal
        line += literal.count("\n")
        if name is not None:
            dotted_path = name.replace("[", ".").replace("]", "")
            yield _Field(dotted_path, format_spec or "", conversion, line)


class DollarTemplate(Template):
    """`$name` and `${name}`, as `string.Template` reads them. `$5` is left alone."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._template = string.Template(text)
        self._names = []
        uses = []
        for match in self._template.pattern.finditer(text):
            name = match["named"] or match["braced"]
            if name:
                self._names.append(name)
                uses.append(Use((name,), text.count("\n", 0, match.start()) + 1, printed=True))
        self.uses = tuple(uses)
        self.variables = frozenset(self._names)

    def render(self, values: Mapping[str, Any]) -> str:
        absent = self.variables - values.keys()
        if absent:
            raise missing_variable(min(absent), values)
        texts = {name: as_text(values[name]) for name in self.variables}
        check_size(sum(len(texts[name]) for name in self._names))
        return self._template.safe_substitute(texts)
