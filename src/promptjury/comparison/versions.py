"""Another version of a prompt as the baseline. It runs on today's providers and code."""

from collections.abc import Sequence

from promptjury.common.problems import Problem
from promptjury.comparison.changes import Side
from promptjury.comparison.live import LiveBaselines
from promptjury.comparison.reading import OldSuites, read_old_suites
from promptjury.comparison.sides import Head, Pairing
from promptjury.model.suite import Suite
from promptjury.model.variant import Variant
from promptjury.project.discovery import SuiteFile
from promptjury.project.project import Project
from promptjury.project.versions import EVAL, Version
from promptjury.storage.history import lineage


class OtherVersion(LiveBaselines):
    def __init__(self, today: Project, version: Version, suites: Sequence[Suite]) -> None:
        super().__init__(today, version.ref, suites)
        version.verify()
        self._version = version
        self._read = {suite.source.file: self._read_with_version(suite) for suite in suites}
        if not any(self._read.values()):
            hint = "Name another version of the same prompt."
            raise Problem(f"none of these suites tests a version of `{version.name}`", hint)

    def _old_suites(self, suite: Suite) -> OldSuites | None:
        return self._read[suite.source.file]

    def _why_absent(self) -> str:
        return f"the suite does not test a version of `{self._version.name}`"

    def _complete(self, head: Head, old: Suite, variant: Variant) -> Pairing:
        sides = Side(variant.prompt, variant.model), Side(head.suite.prompt, head.model)
        return Pairing(variant, self._comparison(*sides))

    def _read_with_version(self, suite: Suite) -> OldSuites | None:
        version = self._version
        path = suite.source.file
        if lineage(suite.name) == lineage(version.ref):
            manifest = version.path(EVAL) if version.has(EVAL) else path
            return read_old_suites(self._today, SuiteFile(manifest, version))

        node = self._today.parse(path)
        prompt = node["prompt"].value
        keys = prompt if isinstance(prompt, dict) else {"ref": prompt}
        if lineage(str(keys.get("ref"))) != lineage(version.ref):
            return None
        node.value["prompt"] = keys | {"ref": version.ref}
        return read_old_suites(self._today, SuiteFile(path), node)
