"""Running the cases of one run, on the head and on its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from promptjury.calls.cache import CacheMode
from promptjury.calls.client import ModelClient
from promptjury.common.tasks import for_each
from promptjury.common.values import digest, mean
from promptjury.comparison.pairing import BaseSide, open_base_side
from promptjury.comparison.variants import BaseProjects
from promptjury.gate.outcomes import case_outcome
from promptjury.gate.regression import first_change
from promptjury.gate.totals import is_mixed
from promptjury.grading.grader import Grader
from promptjury.grading.sampler import RunContext, Sampler, unprepared
from promptjury.model.attempt import Attempt
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.model.snapshot import Snapshot
from promptjury.model.suite import Case
from promptjury.project.project import Project
from promptjury.providers.errors import CallError
from promptjury.runner.models import supporting_models
from promptjury.runner.progress import Progress
from promptjury.storage.logs import Results
from promptjury.targets.target import PreparedCase

_CASES_PER_JUDGE_CALL = 4
"""Cases that wait for a judge on another provider must not hold up the candidate's."""


@dataclass(frozen=True)
class Services:
    """What all the runs of a batch share."""

    project: Project
    client: ModelClient
    base_projects: BaseProjects
    progress: Progress

    async def aclose(self) -> None:
        try:
            await self.client.aclose()
        finally:
            await self.base_projects.aclose()


@dataclass(frozen=True)
class Runner:
    run: Run
    head: Sampler
    base: BaseSide | None
    results: Results
    progress: Progress
    cases_at_once: int

    @classmethod
    async def open(cls, run: Run, snapshot: Snapshot, results: Results, services: Services) -> "Runner":
        suite = snapshot.suite
        grader = Grader(suite, run.prompt_version)
        context = RunContext(suite, snapshot.model, services.project, services.client, grader, run.calls)
        head = Sampler(context, "head", snapshot.head, services.project)
        base = None
        if snapshot.baseline:
            base = await open_base_side(snapshot.baseline, head, services.base_projects)
        return cls(run, head, base, results, services.progress, _cases_at_once(context))

    async def run_cases(self, positions: Sequence[int], cache: CacheMode, retried_at: datetime | None) -> str | None:
        """Store each result as it finishes. Returns why no further call could be made, if that came to pass."""
        halts: list[str] = []

        async def run_and_store(position: int) -> None:
            result = await self.run_case(position, cache)
            if retried_at:
                result.retry_count += 1
                result.retried_at = retried_at
            self.results.put(result)
            self.progress.advance(result.status)
            if not halts:
                halts.extend(halts_in(result))

        await for_each(positions, run_and_store, at_once=self.cases_at_once)
        return halts[0] if halts else None

    async def run_case(self, position: int, cache: CacheMode) -> CaseResult:
        case = self.head.run.suite.cases[position]
        try:
            prepared = await self.head.prepare(case)
            attempts = await self.head.first_attempts(prepared, cache)
        except CallError as error:
            prepared = unprepared(case)
            attempts = [await self.head.errored(prepared, error)]
        result = self._result(position, prepared, attempts)
        if self.base:
            result.base = await self.base.result(prepared, result, cache)
            result.change = first_change(result.status, result.base)
        return result

    def _result(self, position: int, prepared: PreparedCase, attempts: list[Attempt]) -> CaseResult:
        case = prepared.case
        earlier = self.results.at(position)
        return CaseResult(
            id=case.id,
            status=case_outcome(attempts, self.run.sampling),
            score=mean(attempt.score for attempt in attempts),
            mixed=is_mixed(attempts),
            retry_count=earlier.retry_count if earlier else 0,
            retried_at=earlier.retried_at if earlier else None,
            position=position,
            digest=case.digest,
            grading=self._grading_digest(case),
            source=case.source,
            variables=case.variables,
            metadata=case.metadata,
            messages=prepared.request.messages,
            documents=case.documents,
            attempts=attempts,
        )

    def _grading_digest(self, case: Case) -> str:
        if not case.assertions:
            return self.run.grading_digest
        return digest([self.run.grading_digest, [spec.definition for spec in case.assertions]], 16)


def halts_in(result: CaseResult) -> list[str]:
    base_attempts = result.base.attempts if result.base else []
    return [attempt.halted for attempt in result.attempts + base_attempts if attempt.halted]


def _cases_at_once(context: RunContext) -> int:
    """Enough to keep every provider that the run uses at its limit."""
    pool = context.client.pool
    suite = context.suite
    own = None if suite.output else pool.connection(context.project, context.model)
    others = {pool.connection(context.project, model) for model in supporting_models(suite)} - {own}
    for_candidate = own.concurrency if own else pool.default_concurrency
    return for_candidate + _CASES_PER_JUDGE_CALL * sum(other.concurrency for other in others)
