"""The result of one case, on both sides of a comparison."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from promptjury.common.problems import Source
from promptjury.common.values import as_text, clip
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.comparison import Change, Confirmation
from promptjury.model.grades import AssertionResult
from promptjury.model.messages import Document, Message
from promptjury.model.preference import CasePreference

_NAME_LENGTH = 60
_GENERATED_ID = re.compile(r"[0-9a-f]{10}(-\d+)?")


class BaseResult(Struct, kw_only=True):
    """The baseline's side of a case. `skipped` says why, where it could not be run."""

    status: Outcome | None = None
    score: float | None = None
    skipped: str | None = None
    edited: bool = False
    """It is skipped although the baseline has a case with this id, so a failure now may be a regression."""
    same_request: bool = False
    """Both sides make the same request, so the case's own attempts stand for both and none are repeated here."""
    attempts: list[Attempt] = []
    confirmation: Confirmation | None = None


class CaseResult(Struct, kw_only=True):
    id: str
    status: Outcome
    score: float | None = None
    change: Change | None = None
    mixed: bool = False
    """Some attempts passed and some failed."""
    retry_count: int = 0
    retried_at: datetime | None = None
    position: int
    """Its place among the suite's selected cases, across all shards."""
    digest: str
    """A digest of the case's content, without its id, metadata and assertions."""
    grading: str = ""
    """A digest of the assertions, judges and reducer that decided its status."""
    source: Source
    variables: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    messages: tuple[Message, ...] = ()
    """The conversation as sent."""
    documents: tuple[Document, ...] = ()
    attempts: list[Attempt]
    base: BaseResult | None = None
    preference: CasePreference | None = None

    @property
    def name(self) -> str:
        """What a person recognises the case by: its own id, or else its description, or else its input."""
        if not is_generated_id(self.id):
            return self.id
        text = " ".join(self._describe().split())
        return clip(text, _NAME_LENGTH) or self.id

    def _describe(self) -> str:
        if description := self.variables.get("description") or self.metadata.get("description"):
            return as_text(description)
        sent = "\n".join(message.content for message in self.messages)
        texts = [value for value in self.variables.values() if isinstance(value, str) and value.strip()]
        inputs = [text for text in texts if text in sent]
        if inputs:
            return max(inputs, key=len)
        asked = [message.content for message in self.messages if message.role == "user"]
        if asked:
            return asked[-1]
        return as_text(next(iter(self.variables.values()), ""))


def is_generated_id(case_id: str) -> bool:
    """A case with no id of its own is given a digest, which means nothing to a reader."""
    return _GENERATED_ID.fullmatch(case_id) is not None


def assertion_names(assertions: Sequence[AssertionResult]) -> list[str]:
    """Names that tell one attempt's assertions apart: `contains`, `contains #2`.

    Both sides of a case are graded by the same assertions, so a name also pairs an assertion with its baseline.
    """
    names = []
    seen: dict[str, int] = {}
    for assertion in assertions:
        number = seen.get(assertion.label, 0) + 1
        seen[assertion.label] = number
        names.append(assertion.label if number == 1 else f"{assertion.label} #{number}")
    return names
