"""Templates in four syntaxes. Each renders once, unescaped, and refuses a missing variable."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from promptjury.common import limits
from promptjury.common.problems import Overrun, Problem, near
from promptjury.common.values import MISSING, as_text, dig
from promptjury.model.suite import Syntax

BLANK = re.compile(r"\{\{ *(\w+) *\}\}")
"""A bare variable in Jinja's syntax."""

_OPENERS = {"jinja": ("{{", "{%", "{#"), "format": ("{",), "dollar": ("$",), "none": ()}


class TemplateError(Problem):
    """`line` counts within the template. `missing` is set when the data lacks something that the template reads."""

    def __init__(self, message: str, hint: str = "", *, line: int = 1, missing: bool = False) -> None:
        super().__init__(message, hint)
        self.line, self.missing = line, missing


class TemplateOverrun(TemplateError, Overrun):
    pass


def missing_variable(name: str, values: Mapping[str, Any]) -> TemplateError:
    hint = near(name, values) or "Give the case that field."
    return TemplateError(f"the variable `{name}` has no value", hint, missing=True)


def check_size(size: int) -> None:
    if size > limits.RENDERED_CHARACTERS:
        raise TemplateOverrun(f"the template expands past {limits.size(limits.RENDERED_CHARACTERS)}", "Shorten it.")


def joined(pieces: Iterable[str]) -> str:
    """Stops at the piece that takes the text past the limit."""
    kept, size = [], 0
    for piece in pieces:
        kept.append(piece)
        check_size(size := size + len(piece))
    return "".join(kept)


class Template:
    """Plain text, and the base of the syntaxes that have variables."""

    variables: frozenset[str] = frozenset()

    def __init__(self, text: str) -> None:
        self.text = text

    def render(self, values: Mapping[str, Any]) -> str:
        return self.text

    def value(self, values: Mapping[str, Any]) -> Any:
        """As `render`, but a template that is one `{{expression}}` keeps its JSON type."""
        return self.render(values)


class FormatTemplate(Template):
    """`{name}`, as `str.format` reads it, but with no way into Python's attributes."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        hint = "Write a literal brace twice: {{ or }}."
        try:
            parsed = list(string.Formatter().parse(text))
        except ValueError as error:
            raise TemplateError(f"the template is not valid: {error}", hint) from None
        self._parts = [
            (literal, name and name.replace("[", ".").replace("]", ""), spec or "", conversion)
            for literal, name, spec, conversion in parsed
        ]
        self.variables = frozenset(path.partition(".")[0] for _, path, _, _ in self._parts if path is not None)
        for name in self.variables:
            if not name.isidentifier():
                raise TemplateError(f"`{{{name[:40]}}}` names no variable", hint)
        if any(sum(map(str.isdigit, spec)) > 5 for _, _, spec, _ in self._parts):
            raise TemplateError("a field's width is too large", "Use a width of at most five digits.")

    def render(self, values: Mapping[str, Any]) -> str:
        return joined(self._pieces(dict(values)))

    def _pieces(self, values: dict[str, Any]) -> Iterator[str]:
        for literal, path, spec, conversion in self._parts:
            yield literal
            if path is None:
                continue
            if (value := dig(values, path)) is MISSING:
                raise missing_variable(path, values)
            try:
                value = string.Formatter().convert_field(value, conversion)
                yield format(value, spec) if spec else as_text(value)
            except (ValueError, TypeError, OverflowError) as error:
                raise TemplateError(f"`{path}` cannot be formatted: {error}", "Check its format.") from None


class DollarTemplate(Template):
    """`$name` and `${name}`, as `string.Template` reads them; `$5` is left alone."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._template = string.Template(text)
        self._uses = [name for use in self._template.pattern.finditer(text) if (name := use["named"] or use["braced"])]
        self.variables = frozenset(self._uses)

    def render(self, values: Mapping[str, Any]) -> str:
        if absent := self.variables - values.keys():
            raise missing_variable(min(absent), values)
        texts = {name: as_text(values[name]) for name in self.variables}
        check_size(sum(len(texts[name]) for name in self._uses))
        return self._template.safe_substitute(texts)


@lru_cache(maxsize=4096)
def compile_template(text: str, syntax: Syntax = "jinja") -> Template:
    if (tags := sum(map(text.count, _OPENERS[syntax]))) > limits.TEMPLATE_TAGS:
        hint = "Loop over a list, or set `syntax: none` if it is plain text."
        raise TemplateError(f"the template has over {limits.TEMPLATE_TAGS:,} tags", hint)
    if syntax == "jinja" and tags:
        from promptjury.templating.jinja import JinjaTemplate

        return JinjaTemplate(text)
    return {"format": FormatTemplate, "dollar": DollarTemplate}.get(syntax, Template)(text)
