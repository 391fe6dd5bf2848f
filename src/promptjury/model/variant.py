"""The sides of a comparison."""

from msgspec import Struct

from promptjury.model.suite import Case, Expression, Prompt
from promptjury.model.transcript import Transcript


class Variant(Struct, frozen=True, kw_only=True, tag="variant"):
    """A side that can be run. The head and the base are both variants."""

    prompt: Prompt
    model: str
    output: Expression | None = None
    """The base's own expression, in a suite that grades stored outputs."""
    cases: dict[str, Case] = {}
    """By id, the cases as the base needs them, where they have lost a field that its own rows had."""
    new_case_ids: tuple[str, ...] = ()
    """Today's cases for which the base has no row."""

    commit: str | None = None
    """The commit that it comes from, or None for the work tree."""
    folder: str = "."
    """The project's root in that commit, from the top of the repository."""
    own_entry_for: str | None = None
    """Set where it uses the commit's provider entry: the name of today's provider, whose place that entry takes."""
    own_code: bool = False
    """It runs the commit's code, from a temporary checkout."""
    programs_changed: bool = False
    """Some program of today's application differs from the commit's."""


class StoredBaseline(Struct, frozen=True, tag="stored"):
    """The transcripts of an earlier run. They can be graded again, but no fresh ones can be drawn."""

    transcripts: dict[str, list[Transcript | None]]
    """By the id of the case. None stands for an attempt that got no reply."""
    edited_case_ids: tuple[str, ...] = ()
    """The cases that the earlier run had with other content, so that its transcripts do not answer them."""


class NoBaseline(Struct, frozen=True, tag="none"):
    """A baseline was asked for, and cannot be had."""

    reason: str


Baseline = Variant | StoredBaseline | NoBaseline
