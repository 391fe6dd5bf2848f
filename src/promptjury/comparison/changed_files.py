"""The files that a change touches."""

import posixpath
from functools import cached_property

from promptjury.comparison.reached_files import application_code
from promptjury.project.project import Project
from promptjury.project.revision import Revision
from promptjury.project.sources import is_program, is_prompt, is_source
from promptjury.project.work_tree import changed_files, tracked_files
from promptjury.providers import ProviderConfig


class ChangedFiles:
    """Git is asked only when the answer is first needed, which a suite without code never does."""

    def __init__(self, revision: Revision, today: Project) -> None:
        self.revision = revision
        self._today = today

    @cached_property
    def paths(self) -> set[str]:
        return changed_files(self.revision)

    def sources(self, entry: ProviderConfig | None = None) -> list[str]:
        """The changed files of an application, or without its entry, all those that any code may read.

        Programs come first, and among them those of the project itself, because reports show only the first few.
        """
        folder = self._today.path()
        patterns = entry.sources if entry else []
        changed = {path for path in self.paths if is_source(path, folder, patterns)}
        other_programs = set(filter(is_program, self.paths - changed))
        if entry and other_programs:  # `sources` may have fallen behind the code.
            changed |= other_programs & application_code(self._today, entry)

        def rank(path: str) -> tuple[bool, bool, str]:
            is_outside = posixpath.relpath(path, folder).startswith("..")
            return not is_program(path), is_outside, path

        return sorted(changed, key=rank)

    def can_be_shown(self, path: str) -> bool:
        """Reports show only programs and prompts that git has. Other files may hold cases or keys."""
        if path not in self.revision.blobs and path not in self._tracked:
            return False
        is_test_data = path.startswith(self._today.path("evals") + "/")
        return is_program(path) or (is_prompt(path) and not is_test_data)

    @cached_property
    def _tracked(self) -> set[str]:
        return tracked_files(self.revision.top)
