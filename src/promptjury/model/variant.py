"""The sides of a comparison."""

from msgspec import Struct

from promptjury.model.suite import Prompt
from promptjury.model.transcript import Transcript


class Variant(Struct, frozen=True, kw_only=True, tag="variant"):
    """A side that can be run. The head and the base are both variants."""

    prompt: Prompt
    model: str
    commit: str | None = None
    """The commit that its provider entry and its code come from, or None for the work tree."""


class StoredBaseline(Struct, frozen=True, tag="stored"):
    """The transcripts of an earlier run. They can be graded again, but no fresh ones can be drawn."""

    transcripts: dict[str, list[Transcript | None]]
    """By the id of the case. None stands for an attempt that got no reply."""


class NoBaseline(Struct, frozen=True, tag="none"):
    """A baseline was asked for, and cannot be had."""

    reason: str


Baseline = Variant | StoredBaseline | NoBaseline
