"""The user's own code that a suite names."""

from msgspec import Struct


class UserCode(Struct, frozen=True, omit_defaults=True):
    """A Python function or a command, which takes one JSON value and gives one. It runs in the project's root."""

    function: str | None = None
    """MODULE:NAME."""
    command: tuple[str, ...] | None = None
    keywords: tuple[str, ...] | None = None
    """The names of a tool's arguments. A function that has parameters of these names gets them as keywords."""
    persistent: bool = False
    """The command stays alive, and answers each line of JSON that it reads with one line of JSON."""
