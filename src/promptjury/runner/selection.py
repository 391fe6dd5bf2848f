"""`--failed` and `--limit`."""

from msgspec.structs import replace

from promptjury.model.suite import Suite
from promptjury.project.project import Project
from promptjury.runner.options import Options
from promptjury.storage.store import FOLDER, Store


class CaseSelector:
    def __init__(self, project: Project, options: Options) -> None:
        self._store = Store(project.root / FOLDER)
        self._options = options

    def select(self, suite: Suite, model: str) -> Suite:
        cases = suite.cases
        if self._options.failed:
            unpassed = self._unpassed_ids(suite, model)
            cases = tuple(case for case in cases if case.id in unpassed)
        cases = cases[: self._options.limit]
        if len(cases) == len(suite.cases):
            return suite
        return replace(suite, cases=cases, filtered=True)

    def _unpassed_ids(self, suite: Suite, model: str) -> set[str]:
        """Each case's latest outcome counts, going back as far as the newest run that had all the cases."""
        statuses: dict[str, str] = {}
        for stored in self._store.all():
            run = stored.header()
            if (run.suite, run.model) != (suite.name, model):
                continue
            for result in stored.results:
                statuses.setdefault(result.id, result.status)
            if run.filtered or run.shard:
                continue
            was_cut_short = len(stored.results) < run.summary.total
            if was_cut_short:  # the cases that it never ran did not pass
                return {case.id for case in suite.cases if statuses.get(case.id) != "passed"}
            break
        return {case_id for case_id, status in statuses.items() if status != "passed"}
