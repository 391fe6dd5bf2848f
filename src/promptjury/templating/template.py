"""What templates in every syntax share: the interface, the errors and the limit on size."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from promptjury.common import limits
from promptjury.common.problems import Overrun, Problem, near

IncludedTexts = tuple[tuple[str, str], ...]
"""The name and the text of each template that a template includes, directly or through another."""


class TemplateError(Problem):
    """A template cannot be compiled or rendered."""

    def __init__(self, message: str, hint: str = "", *, line: int = 1, missing: bool = False) -> None:
        super().__init__(message, hint)
        self.line = line
        """The line within the template, from 1."""
        self.missing = missing
        """Whether the cause is that the data lacks something that the template reads."""


class TemplateOverrun(TemplateError, Overrun):
    """Rendering took too long, or made too much text."""


class Use(NamedTuple):
    """One place where a template reads a variable."""

    path: tuple[str | int, ...]
    """The variable's name, then each constant field or index that follows it."""
    line: int = 1
    """From 1. A use in an included template has the line 1."""
    conditional: bool = False
    """Whether rendering may pass it by, as inside an `if`, a loop or a section."""
    has_fallback: bool = False
    """Whether the template is ready for the data to lack it."""
    printed: bool = False
    """Whether its value is put into the text as it is, with no filter."""


class Template:
    """Text with no variables. Each syntax is a subclass, which renders once and escapes nothing."""

    variables: frozenset[str] = frozenset()
    """The names that the template reads from the data."""
    uses: tuple[Use, ...] = ()
    includes: tuple[str, ...] = ()
    """The names of the templates that this one includes directly."""

    def __init__(self, text: str) -> None:
        self.text = text

    def render(self, values: Mapping[str, Any]) -> str:
        return self.text

    def value(self, values: Mapping[str, Any]) -> Any:
        """Like `render`, except that a template that is just one `{{expression}}` keeps its JSON type."""
        return self.render(values)


def split_path(dotted_path: str) -> tuple[str | int, ...]:
    return tuple(int(step) if step.isdecimal() else step for step in dotted_path.split("."))


def missing_variable(name: str, known: Iterable[str]) -> TemplateError:
    hint = near(name, known) or "Give the case that field."
    return TemplateError(f"the variable `{name}` has no value", hint, missing=True)


def missing_include(name: str) -> TemplateError:
    hint = "Only a prompt can include a file. Elsewhere, read the file with `vars: {NAME: {file: PATH}}`."
    return TemplateError(f"the template cannot include `{name}` here", hint)


def check_size(characters: int) -> None:
    if characters > limits.RENDERED_CHARACTERS:
        message = f"the template expands to more than {limits.size(limits.RENDERED_CHARACTERS)} of text"
        raise TemplateOverrun(message, "Shorten it.")


def join_within_limit(pieces: Iterable[str]) -> str:
    """Join the pieces, and stop at the first one that takes the text past the limit."""
    kept = []
    characters = 0
    for piece in pieces:
        characters += len(piece)
        check_size(characters)
        kept.append(piece)
    return "".join(kept)
