"""How the cases under `known_failures` fared."""

from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.model.summary import KnownFailureResult, KnownFailureState


class KnownFailureTally:
    def __init__(self, run: Run) -> None:
        self.results: list[KnownFailureResult] = []
        self.excused_positions: list[int] = []
        self._entries = {known.id: known for known in run.gate.known_failures}
        self._day = run.started_at.date()

    def excuses(self, result: CaseResult) -> bool:
        """Notes how the case fared if it is a known failure, and says whether it counts toward no check."""
        known = self._entries.get(result.id)
        if known is None:
            return False
        state: KnownFailureState = "expired"
        if known.applies_on(self._day):
            state = "passing" if result.status == "passed" else "failing"
            self.excused_positions.append(result.position)
        self.results.append(KnownFailureResult(known.id, known.reason, known.until, state, known.source))
        return state != "expired"
