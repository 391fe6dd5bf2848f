"""One run: its cases on both sides, the redraw that a drifting model calls for, and the confirmation of flips."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Protocol

from msgspec.structs import replace

from promptjury.calls.client import ModelClient
from promptjury.calls.recording import CallId
from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.gate.outcomes import case_outcome, mean
from promptjury.gate.regression import Screen, confirm, draw, first_change
from promptjury.gate.statistics import ALPHA, CONFIRMATION_SAMPLES, confirmation_samples
from promptjury.gate.totals import is_mixed
from promptjury.grading.grader import Examiner, Question, together
from promptjury.model.attempt import Attempt, Outcome
from promptjury.model.comparison import Confirmation
from promptjury.model.results import BaseResult, CaseResult
from promptjury.model.run import Run
from promptjury.model.snapshot import Baseline, Snapshot
from promptjury.model.suite import Case, Prompt
from promptjury.runner.options import CacheMode
from promptjury.storage.logs import Results
from promptjury.targets.rendering import variables_of

_AHEAD_OF_JUDGES = 4


class Progress(Protocol):
    def expect(self, steps: int, doing: str) -> None:
        """More work has turned up."""

    def advance(self, outcome: Outcome | None) -> None:
        """A case is finished, or with None a further look at one."""


def positions_of(run: Run, snapshot: Snapshot) -> range:
    total = len(snapshot.suite.cases)
    return range(run.shard.index - 1, total, run.shard.count) if run.shard else range(total)


def _lack(prompt: Prompt, case: Case) -> str:
    """In words that quote none of the case."""
    read = {name for part in prompt.parts if part.inputs is None for name in variables_of(part)}
    lacking = read - {"case", *case.fields_with(prompt.vars)}
    return f"a `{min(lacking)}` that the case lacks" if lacking else "something that the case lacks"


class Runner:
    """Writes each result as it finishes, and updates `run` in place."""

    def __init__(
        self, run: Run, snapshot: Snapshot, results: Results, switchboard: ModelClient, progress: Progress | None
    ):
        self.run, self.results, self.progress = run, results, progress
        self.suite, self.model, self.baseline = snapshot.suite, snapshot.model, snapshot.baseline
        self.examiner = Examiner(self.suite, switchboard, run.calls)
        own = switchboard.project.provider(self.model)
        others = {switchboard.project.provider(model) for model in self.suite.judges_of()} - {own}
        # Cases that wait for a judge elsewhere must not hold up the candidate's provider.
        self._workers = switchboard.width(own) + _AHEAD_OF_JUDGES * sum(map(switchboard.width, others))

    async def execute(self, chosen: Sequence[int], cache: CacheMode, retried_at: datetime | None) -> None:
        async def first_look(position: int) -> Outcome:
            result = await self.case(position, cache)
            if retried_at:
                result.retry_count, result.retried_at = result.retry_count + 1, retried_at
            self.results.put(result)
            return result.status

        await self._each(chosen, first_look)
        if self.baseline and self.baseline.prompt and not self.examiner.halted:
            if not retried_at:  # which touches no other case
                await self._redraw_if_stale()
            await self._confirm_flips(self.baseline)

    async def case(self, position: int, cache: CacheMode) -> CaseResult:
        case = self.suite.cases[position]
        question = self.examiner.question(case, self.suite.prompt, self.model)
        occasion = CallId(self.suite.name, self.model, case.id)
        attempts = await self.examiner.attempts(question, occasion, cache)
        earlier = self.results.at(position)
        result = CaseResult(
            id=case.id,
            status=case_outcome(attempts, self.suite.sampling),
            score=mean([attempt.score for attempt in attempts]),
            mixed=is_mixed(attempts),
            retry_count=earlier.retry_count if earlier else 0,
            retried_at=earlier.retried_at if earlier else None,
            position=position,
            digest=case.digest,
            grading=digest([self.run.grading_digest, [spec.definition for spec in case.assertions]], 16)
            if case.assertions
            else self.run.grading_digest,
            source=case.source,
            variables=case.variables,
            metadata=case.metadata,
            messages=question.request.messages,
            documents=case.documents,
            attempts=attempts,
        )
        if self.baseline:
            result.base = await self._base(self.baseline, question, result, replace(occasion, side="base"), cache)
            result.change = first_change(result.status, result.base)
        return result

    async def _base(
        self, baseline: Baseline, head: Question, result: CaseResult, occasion: CallId, cache: CacheMode
    ) -> BaseResult:
        attempts: list[Attempt] = []
        if baseline.stored is not None:
            if head.case.id not in baseline.stored:
                return BaseResult(skipped="the stored run has no case with the same content")
            for sample, reply in enumerate(baseline.stored[head.case.id]):
                graded = (
                    self.examiner.grade(head, reply, replace(occasion, sample=sample), cache)
                    if reply
                    else self.examiner.unanswered(head, "the stored run got no reply")
                )
                attempts.append(await graded)
        elif baseline.prompt is None:
            return BaseResult(skipped=baseline.skipped)
        else:
            try:
                question = self._base_question(baseline, head)
            except Problem:
                return BaseResult(skipped=f"the baseline's prompt reads {_lack(baseline.prompt, head.case)}")
            if (question.model, question.request) == (head.model, head.request):
                return BaseResult(status=result.status, score=result.score, same_request=True)
            attempts = await self.examiner.attempts(question, occasion, cache)
            replay = self.examiner.switchboard.replay
            if replay and self.suite.name not in replay.compared and all(each.output is None for each in attempts):
                return BaseResult(status="errored", skipped="the baseline was not recorded; record with `--baseline`")
        return BaseResult(
            status=case_outcome(attempts, self.suite.sampling),
            score=mean([each.score for each in attempts]),
            attempts=attempts,
        )

    def _base_question(self, baseline: Baseline, head: Question) -> Question:
        assert baseline.prompt
        question = self.examiner.question(head.case, baseline.prompt, baseline.model)
        question.rendered = question.rendered._replace(
            inputs=head.rendered.inputs
        )  # today's assertions read today's names
        return question

    def _screen(self) -> Screen:
        screen = Screen()
        for result in self.results:
            screen.add(result)
        return screen

    async def _redraw_if_stale(self) -> None:
        """The model may have drifted since a reply was cached, which is no fault of this change.

        A shard cannot know whether the whole screen will fail, so any case that got worse makes it redraw.
        """
        screen = self._screen()
        if not (
            screen.used_cache and self.run.comparison and (screen.any_worse if self.run.shard else screen.p() <= ALPHA)
        ):
            return

        async def second_look(position: int) -> None:
            self.results.put(await self.case(position, "refresh"))

        self.run.comparison.redrawn = True
        differing = [result.position for result in self.results if result.base and result.base.attempts]
        await self._each(differing, second_look, "Drawing both prompts again, uncached")

    async def _confirm_flips(self, baseline: Baseline) -> None:
        flips, examiner, comparison = self._screen().flips, self.examiner, self.run.comparison
        assert comparison
        planned = CONFIRMATION_SAMPLES if self.run.shard else confirmation_samples(len(flips))

        async def sample_both(position: int) -> None:
            result = self.results.at(position)
            assert result and result.base
            head = examiner.question(self.suite.cases[position], self.suite.prompt, self.model)
            drawn = result.base.confirmation = result.base.confirmation or Confirmation(planned)
            sides = (self._base_question(baseline, head), "base"), (head, "head")
            for sample in range(drawn.head.passed + drawn.head.failed + drawn.head.errored, drawn.planned):
                # A shard does not know how many cases flipped in all, and so not when the answer is fixed.
                if examiner.halted or (not self.run.shard and confirm(drawn, len(flips)) != "open"):
                    break
                occasion = CallId(self.suite.name, self.model, result.id, stage="confirmation", sample=sample)
                old, new = await together(
                    [examiner.attempt(question, replace(occasion, side=side), "off") for question, side in sides]
                )
                draw(drawn.base, old.status)
                draw(drawn.head, new.status)
            if examiner.switchboard.replay and drawn.planned in (drawn.base.errored, drawn.head.errored):
                result.base.confirmation, comparison.screen_only = None, True
            self.results.put(result)

        if flips:
            await self._each(list(flips), sample_both, "Confirming flips on fresh samples")
        elif examiner.borrowed:
            comparison.screen_only = True

    async def _each(
        self, chosen: Sequence[int], work: Callable[[int], Awaitable[Outcome | None]], doing: str = ""
    ) -> None:
        if self.progress and doing:
            self.progress.expect(len(chosen), doing)
        pending = enumerate(chosen)

        async def worker() -> None:
            for number, position in pending:
                outcome = await work(position)
                if self.progress:
                    self.progress.advance(outcome)
                if not number % 64:  # cached replies never wait, and an interrupt must get its turn
                    await asyncio.sleep(0)

        await together([worker() for _ in range(min(self._workers, len(chosen)))])
