"""Where a base variant's provider entry and code come from."""

from promptjury.model.variant import Variant
from promptjury.project.project import Project


class BaseProjects:
    """All the runs of a batch share one, and it is closed after their providers."""

    def __init__(self, today: Project) -> None:
        self._today = today

    async def open(self, variant: Variant) -> Project:
        return self._today

    async def aclose(self) -> None:
        """Nothing is held open."""
