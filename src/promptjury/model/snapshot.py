"""What a run was asked to do, frozen when it starts, so that it can be resumed or retried whatever changes since."""

from msgspec import Struct

from promptjury.model.messages import Reply
from promptjury.model.run import SCHEMA_VERSION
from promptjury.model.suite import Prompt, Suite


class Baseline(Struct, frozen=True, kw_only=True):
    """The other side of a comparison: a prompt to run, replies that were stored, or why there is neither."""

    prompt: Prompt | None = None
    model: str = ""
    commit: str | None = None
    stored: dict[str, list[Reply | None]] | None = None
    """By case id; None stands for an attempt that got no reply."""
    skipped: str | None = None


class Snapshot(Struct, frozen=True, kw_only=True):
    """Endpoints and keys are not part of it: they are always today's."""

    schema_version: int = SCHEMA_VERSION
    suite: Suite
    model: str
    baseline: Baseline | None = None
