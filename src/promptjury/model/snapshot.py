"""What a run was asked to do, frozen when it starts, so that it can be resumed or retried whatever changes since."""

from msgspec import Struct

from promptjury.model.suite import Suite
from promptjury.model.variant import Baseline, Variant

SNAPSHOT_VERSION = 2


class Snapshot(Struct, frozen=True, kw_only=True):
    """Provider entries and keys are not part of it, so that it holds no secret."""

    schema_version: int = SNAPSHOT_VERSION
    suite: Suite
    model: str
    baseline: Baseline | None = None

    @property
    def head(self) -> Variant:
        return Variant(prompt=self.suite.prompt, model=self.model)
