"""The baseline's side of each case."""

import dataclasses
from abc import ABC, abstractmethod

from msgspec.structs import replace

from promptjury.calls.cache import CacheMode
from promptjury.common.problems import Problem
from promptjury.common.values import mean
from promptjury.comparison.recordings import unrecorded_change
from promptjury.comparison.variants import BaseProjects
from promptjury.gate.outcomes import case_outcome
from promptjury.grading.sampler import Sampler
from promptjury.model.attempt import Attempt
from promptjury.model.results import BaseResult, CaseResult
from promptjury.model.suite import Case, Prompt, Sampling
from promptjury.model.variant import Baseline, NoBaseline, StoredBaseline, Variant
from promptjury.providers.errors import CallError
from promptjury.targets.rendering import variables_of
from promptjury.targets.target import PreparedCase


class BaseSide(ABC):
    @abstractmethod
    async def result(self, head_case: PreparedCase, head_result: CaseResult, cache: CacheMode) -> BaseResult:
        """How the baseline does on this case, graded by today's assertions."""


async def open_base_side(baseline: Baseline, head: Sampler, projects: BaseProjects) -> BaseSide:
    match baseline:
        case Variant():
            return await _open_variant(baseline, head, projects)
        case StoredBaseline():
            return StoredBase(baseline, Sampler(head.run, "base", head.variant, head.run.project))
        case NoBaseline():
            return AbsentBase(baseline.reason)


async def _open_variant(variant: Variant, head: Sampler, projects: BaseProjects) -> BaseSide:
    try:
        project = await projects.open(variant)
    except Problem as problem:
        return AbsentBase(str(problem).rstrip("."))
    run = head.run
    unrecorded = unrecorded_change(run, variant, project)
    if unrecorded:
        return AbsentBase(f"{unrecorded}. Record it again with `--record` and `--baseline`")
    if variant.output:
        run = dataclasses.replace(run, suite=replace(run.suite, output=variant.output))
    return LiveBase(head, Sampler(run, "base", variant, project))


class LiveBase(BaseSide):
    """A variant, of which fresh samples can be drawn."""

    def __init__(self, head: Sampler, sampler: Sampler) -> None:
        self.sampler = sampler
        self._head = head
        self._new_case_ids = set(sampler.variant.new_case_ids)

    async def prepare(self, head_case: PreparedCase) -> PreparedCase:
        """Raises Problem or CallError."""
        case = head_case.case
        prepared = await self.sampler.prepare(self.sampler.variant.cases.get(case.id, case))
        # Today's assertions read the prompt's inputs by today's names.
        prepared.rendered = prepared.rendered._replace(inputs=head_case.rendered.inputs)
        return prepared

    async def result(self, head_case: PreparedCase, head_result: CaseResult, cache: CacheMode) -> BaseResult:
        run = self.sampler.run
        try:
            prepared = await self.prepare(head_case)
            base_fingerprint = self.sampler.target.fingerprint(prepared)
        except Problem:
            lacking = _lacking_field(self.sampler.variant.prompt, head_case.case)
            is_edited = head_case.case.id not in self._new_case_ids
            return BaseResult(skipped=f"the baseline's prompt reads {lacking}", edited=is_edited)
        except CallError as error:
            return _graded([await self.sampler.errored(head_case, error)], run.suite.sampling)
        if base_fingerprint == self._head.target.fingerprint(head_case):
            return BaseResult(status=head_result.status, score=head_result.score, same_request=True)
        attempts = await self.sampler.first_attempts(prepared, cache)
        replay = run.client.replay
        unanswered = all(attempt.output is None for attempt in attempts)
        if unanswered and replay and not replay.has_comparison(run.suite.name):
            return BaseResult(status="errored", skipped="the baseline was not recorded; record with `--baseline`")
        return _graded(attempts, run.suite.sampling)


class StoredBase(BaseSide):
    def __init__(self, baseline: StoredBaseline, sampler: Sampler) -> None:
        self._transcripts = baseline.transcripts
        self._edited_ids = set(baseline.edited_case_ids)
        self._sampler = sampler

    async def result(self, head_case: PreparedCase, head_result: CaseResult, cache: CacheMode) -> BaseResult:
        case = head_case.case
        if case.id not in self._transcripts:
            is_edited = case.id in self._edited_ids
            return BaseResult(skipped="the stored run has no case with the same content", edited=is_edited)
        attempts = []
        for sample, transcript in enumerate(self._transcripts[case.id]):
            if transcript:
                caller = self._sampler.caller(case, cache, sample=sample)
                attempts.append(await self._sampler.grade(head_case, transcript, caller))
            else:
                attempts.append(await self._sampler.errored(head_case, CallError("the stored run got no reply")))
        return _graded(attempts, self._sampler.run.suite.sampling)


class AbsentBase(BaseSide):
    def __init__(self, reason: str) -> None:
        self._reason = reason

    async def result(self, head_case: PreparedCase, head_result: CaseResult, cache: CacheMode) -> BaseResult:
        return BaseResult(skipped=self._reason)


def _graded(attempts: list[Attempt], sampling: Sampling) -> BaseResult:
    score = mean(attempt.score for attempt in attempts)
    return BaseResult(status=case_outcome(attempts, sampling), score=score, attempts=attempts)


def _lacking_field(prompt: Prompt, case: Case) -> str:
    """What the prompt cannot find, in words that quote nothing from the case."""
    read = {name for part in prompt.parts if part.inputs is None for name in variables_of(part)}
    lacking = read - {"case", *case.fields_with(prompt.vars)}
    return f"a `{min(lacking)}` that the case lacks" if lacking else "something that the case lacks"
