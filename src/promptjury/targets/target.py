"""What every kind of target does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from promptjury.calls.caller import Caller
from promptjury.model.messages import Request
from promptjury.model.suite import Case
from promptjury.model.transcript import Transcript
from promptjury.providers.errors import CallError
from promptjury.targets.rendering import Rendered


@dataclass(slots=True)
class PreparedCase:
    """A case with its prompt rendered, ready for any number of attempts."""

    case: Case
    rendered: Rendered
    request: Request
    """The first request of each attempt."""


class Unfinished(Exception):
    """A call failed part of the way through a transcript."""

    def __init__(self, error: CallError, transcript: Transcript) -> None:
        super().__init__(str(error))
        self.error = error
        self.transcript = transcript
        """What had happened until then. It has no turn if the first call failed."""


class Target(ABC):
    """Turns a case into a transcript."""

    @abstractmethod
    async def prepare(self, case: Case, caller: Caller) -> PreparedCase:
        """Raises Problem where the case lacks what the prompt reads, and CallError where a prompt builder fails."""

    @abstractmethod
    async def run(self, prepared: PreparedCase, caller: Caller) -> Transcript:
        """Raises Unfinished."""

    @abstractmethod
    def fingerprint(self, prepared: PreparedCase) -> str:
        """Two targets that give the same fingerprint do the same with the case, so there is nothing to compare."""
