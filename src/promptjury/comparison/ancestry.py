"""Which suite of an earlier commit a suite of today is, through moves and renames, so that none evades the gate."""

from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.loading.loader import SuiteReader
from promptjury.model.suite import Suite
from promptjury.project.discovery import SuiteFile, everything
from promptjury.project.findings import Findings, Reported
from promptjury.project.git import Revision
from promptjury.project.project import CONFIG, Project
from promptjury.project.versions import EVAL, versions
from promptjury.storage.history import lineage


class Ancestry:
    def __init__(self, project: Project, files: Revision) -> None:
        self._now, self._files = project, files
        self._followed: set[str] = set()

    def earlier(self, suite: Suite) -> SuiteReader | None:
        entry = (self._version(suite) if suite.version else self._file(suite)) or self._with_its_cases(suite)
        return self._reader(entry) if entry else None

    def removed(self) -> list[SuiteFile]:
        """The suites that are gone, less those that `earlier` has found under a new name."""
        names = {lineage(entry.name) for entry in everything(self._now)}
        moved = {*self._files.renamed.values(), *self._followed}
        return [each for each in everything(self._then) if lineage(each.name) not in names and each.path not in moved]

    @cached_property
    def _then(self) -> Project:
        """In the folder where it was."""
        files, folder = self._files, self._now.path()
        if not files.exists(self._now.path(CONFIG)):
            for new, old in files.renamed.items():
                for parent in PurePosixPath(old).parents if PurePosixPath(new).is_relative_to(folder) else ():
                    if files.exists(str(parent / CONFIG)):
                        return Project(files.top / parent, files)
        return Project(self._now.root, files)

    @cached_property
    def _old_suites(self) -> list[tuple[SuiteFile, Suite]]:
        """Those that can be read. Each file costs a git process, and every new suite asks for them all."""
        suites = []
        for entry in everything(self._then):
            with suppress(Problem, Reported):
                suites.append((entry, self._reader(entry).suite()))
        return suites

    def _reader(self, entry: SuiteFile) -> SuiteReader:
        return SuiteReader(self._then, Findings(self._files), entry)

    def _old_path(self, suite: Suite) -> str | None:
        return path if self._files.exists(path := suite.source.file) else self._files.renamed.get(path)

    def _file(self, suite: Suite) -> SuiteFile | None:
        if path := self._old_path(suite):
            return SuiteFile(path)
        return next((entry for entry in everything(self._then) if entry.name == suite.name), None)

    def _version(self, suite: Suite) -> SuiteFile | None:
        """The one of the same number, or else the draft, or else the newest."""
        for path in filter(None, (suite.source.file, self._old_path(suite))):
            known = versions(self._then, "prompts", PurePosixPath(path).parent.parent.name)
            evaluated = [each for each in known if each.has(EVAL)]
            if paired := [each for each in evaluated if each.number == suite.version] or evaluated:
                return SuiteFile(paired[-1].path(EVAL), paired[-1])
        return None

    def _with_its_cases(self, suite: Suite) -> SuiteFile | None:
        """The suite that lost most of these cases, and graded them alike: a split, or a rename that git cannot see."""
        cases, checks = _contents(suite), _checks(suite)
        today = {entry.name: entry for entry in everything(self._now)}
        for entry, old in self._old_suites:
            if not (moved := cases & _contents(old)) or checks.isdisjoint(_checks(old)):
                continue
            with suppress(Problem, Reported):
                if entry.name in today:
                    moved -= _contents(SuiteReader(self._now, Findings(self._now.files), today[entry.name]).suite())
                if 2 * len(moved) > min(len(cases), len(old.cases)):
                    self._followed.add(entry.path)
                    return entry
        return None


def _contents(suite: Suite) -> set[str]:
    return {case.digest for case in suite.cases}


def _checks(suite: Suite) -> set[str]:
    specs = (*suite.assertions, *(spec for case in suite.cases for spec in case.assertions))
    return {digest(spec.definition) for spec in specs}
