"""How we tell users that their input is wrong: what, where, and the way to mend it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Severity = Literal["error", "note", "warning"]

_NAMES_LISTED = 20


class Source(Struct, frozen=True, gc=False):
    """A place in a file. The path is relative to the git checkout; lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(Struct, frozen=True):
    """One finding of validation."""

    severity: Severity
    message: str
    hint: str = ""
    source: Source | None = None
    excerpt: str = ""
    """The text of the source line."""
    stops_run: bool = True
    code: Literal["provider_setup", "no_gate"] | None = None
    """Marks the findings that callers tell apart."""

    def __str__(self) -> str:
        return f"{self.source or 'promptjury'}: {self.message}. {self.hint}".strip()


class Problem(Exception):
    """A mistake that the user can mend. Code that knows where it is adds the source."""

    exit_code = 2

    def __init__(self, message: str, hint: str = "", source: Source | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.source = source

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}" if self.hint else self.message

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [Diagnostic("error", self.message, self.hint, self.source)]

    @property
    def causes(self) -> list[Diagnostic]:
        """Why a run did not start. To `validate` a missing key is a note; here it is an error."""
        return [replace(found, severity="error") for found in self.diagnostics if found.stops_run]


class Invalid(Problem):
    """Everything that validation found, at least one of which stops the run."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self._diagnostics = list(diagnostics)
        super().__init__("\n".join(str(found) for found in self._diagnostics if found.stops_run))

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self._diagnostics


class Overrun(Problem):
    """A case went past a limit on time or size. The cases after it are not checked, as they would too."""


class Aborted(Problem):
    """The machine failed us, as with a full disk: nothing is known of the verdict."""

    exit_code = 3


def near(name: str, known: Iterable[str]) -> str:
    """A hint that names the nearest known name, if one is near."""
    names = {each.casefold(): each for each in sorted(known)}
    matches = get_close_matches(name.casefold(), names, n=1)
    return f"Did you mean `{names[matches[0]]}`?" if matches else ""


def suggest(name: str, known: Iterable[str]) -> str:
    """As `near`, or else a list of the known names."""
    names = sorted(set(known))
    nearest = near(name, names)
    if nearest or not names:
        return nearest
    listed = ", ".join(f"`{each}`" for each in names[:_NAMES_LISTED])
    ending = " ..." if len(names) > _NAMES_LISTED else "."
    return f"Choose from {listed}{ending}"
