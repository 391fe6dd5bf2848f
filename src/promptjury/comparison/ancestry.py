"""Finds a suite's ancestor in an earlier commit, through moves and renames, so that neither evades the gate."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from promptjury.common.values import digest
from promptjury.comparison.reading import OldSuites, read_old_suites
from promptjury.model.suite import Suite
from promptjury.project.discovery import SuiteFile, everything, is_suite
from promptjury.project.project import CONFIG, Project
from promptjury.project.revision import Revision
from promptjury.project.versions import EVAL, versions
from promptjury.storage.history import lineage


class Ancestry:
    """Its methods raise Problem if the earlier commit's promptjury.yaml cannot be read."""

    def __init__(self, today: Project, revision: Revision) -> None:
        self._today = today
        self._revision = revision
        self._read: dict[str, OldSuites] = {}
        self._lost_cases: dict[str, set[str]] = {}
        self._followed: set[str] = set()

    @cached_property
    def base(self) -> Project:
        """The project in the earlier commit, in the folder where it then was."""
        revision = self._revision
        if revision.exists(self._today.path(CONFIG)):
            return Project(self._today.root, revision)
        for new_path, old_path in revision.renamed.items():
            if PurePosixPath(new_path).is_relative_to(self._today.path()):
                for folder in PurePosixPath(old_path).parents:
                    if revision.exists(str(folder / CONFIG)):
                        return Project(revision.top / folder, revision)
        return Project(self._today.root, revision)

    def ancestor(self, suite: Suite) -> OldSuites | None:
        file = self._by_version(suite) if suite.version else self._by_path(suite)
        file = file or self._by_cases(suite)
        if file is None:
            return None
        self._followed.add(file.path)
        return self._suites_of(file)

    def removed(self, running: Sequence[Suite]) -> list[str]:
        """The names of the suites that no longer run. Call it after `ancestor`, which may find one under a new name."""
        is_split_off = self.base.root != self._today.root and self._today.files.exists(self.base.path(CONFIG))
        if is_split_off:  # The project that it came from still has its other suites.
            return []
        todays_paths = {file.path for file in self._todays_files.values()} | {suite.source.file for suite in running}
        todays_names = {lineage(name) for name in self._todays_files}
        still_running = todays_paths | self._followed
        still_running |= {old for new, old in self._revision.renamed.items() if new in todays_paths}
        removed = [file for file in self._old_files if lineage(file.name) not in todays_names]
        removed += self._deleted_beside(running)
        return list(dict.fromkeys(file.name for file in removed if file.path not in still_running))

    def _deleted_beside(self, running: Sequence[Suite]) -> list[SuiteFile]:
        """Suites that are kept outside evals/ are known only from the folders that are being run."""
        deleted = []
        known_paths = {file.path for file in self._old_files}
        for folder in sorted({posixpath.dirname(suite.source.file) for suite in running}):
            for name in self._revision.names(folder):
                path = posixpath.join(folder, name)
                if is_suite(path) and path not in known_paths and not self._today.files.exists(path):
                    deleted.append(SuiteFile(path))
        return deleted

    @cached_property
    def _old_files(self) -> list[SuiteFile]:
        return everything(self.base)

    @cached_property
    def _todays_files(self) -> dict[str, SuiteFile]:
        return {file.name: file for file in everything(self._today)}

    def _suites_of(self, file: SuiteFile) -> OldSuites:
        if file.path not in self._read:
            self._read[file.path] = read_old_suites(self.base, file)
        return self._read[file.path]

    def _old_path(self, suite: Suite) -> str | None:
        path = suite.source.file
        return path if self._revision.exists(path) else self._revision.renamed.get(path)

    def _by_path(self, suite: Suite) -> SuiteFile | None:
        path = self._old_path(suite)
        if path:
            return SuiteFile(path)
        name = SuiteFile(suite.source.file).name
        return next((file for file in self._old_files if file.name == name), None)

    def _by_version(self, suite: Suite) -> SuiteFile | None:
        """The version with the same number, or else the draft, or else the newest."""
        for path in filter(None, (suite.source.file, self._old_path(suite))):
            prompt_name = PurePosixPath(path).parent.parent.name
            with_evals = [version for version in versions(self.base, "prompts", prompt_name) if version.has(EVAL)]
            candidates = [version for version in with_evals if version.number == suite.version] or with_evals
            if candidates:
                return SuiteFile(candidates[-1].path(EVAL), candidates[-1])
        return None

    def _by_cases(self, suite: Suite) -> SuiteFile | None:
        """The suite that had most of these cases and one of these assertions, and has those cases no more.

        That finds the original of a suite that was split, or renamed in a way that git cannot see.
        """
        case_digests = _case_digests(suite)
        candidates = {file.path: file for key in _assertion_digests(suite) for file in self._by_assertion.get(key, [])}
        for path in sorted(candidates):
            file = candidates[path]
            moved = case_digests & self._cases_lost_by(file)
            old_size = len(self._suites_of(file).suites[0].cases)
            if 2 * len(moved) > min(len(case_digests), old_size):
                return file
        return None

    @cached_property
    def _by_assertion(self) -> dict[str, list[SuiteFile]]:
        files = defaultdict(list)
        for file in self._old_files:
            for suite in self._suites_of(file).suites[:1]:
                for key in _assertion_digests(suite):
                    files[key].append(file)
        return files

    def _cases_lost_by(self, file: SuiteFile) -> set[str]:
        if file.path not in self._lost_cases:
            lost = _case_digests(self._suites_of(file).suites[0])
            if file.name in self._todays_files:
                for suite in read_old_suites(self._today, self._todays_files[file.name]).suites[:1]:
                    lost -= _case_digests(suite)
            self._lost_cases[file.path] = lost
        return self._lost_cases[file.path]


def _case_digests(suite: Suite) -> set[str]:
    return {case.digest for case in suite.cases}


def _assertion_digests(suite: Suite) -> set[str]:
    specs = list(suite.assertions)
    for case in suite.cases:
        specs += case.assertions
    return {digest(spec.definition) for spec in specs}
