"""The result of one case, on both sides of a comparison."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from promptjury.common.problems import Source
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.comparison import Change, Confirmation
from promptjury.model.messages import Document, Message


class BaseResult(Struct, kw_only=True):
    """The baseline's side of a case. `skipped` says why, where it could not be run."""

    status: Outcome | None = None
    score: float | None = None
    skipped: str | None = None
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
    """Among the suite's selected cases, across all shards."""
    digest: str
    """Of the case's content, less its id, metadata and assertions."""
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
