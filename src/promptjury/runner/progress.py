"""How a run tells a front end what it is doing."""

from typing import Protocol

from promptjury.model.attempt import Outcome


class Progress(Protocol):
    def expect(self, steps: int, doing: str) -> None:
        """More work has turned up."""

    def advance(self, outcome: Outcome | None) -> None:
        """A case is finished. The outcome is None for a further look at a case."""


class NoProgress:
    def expect(self, steps: int, doing: str) -> None:
        pass

    def advance(self, outcome: Outcome | None) -> None:
        pass
