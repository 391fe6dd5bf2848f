"""One attempt at one case: the call, and each assertion on its reply."""

import asyncio
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import replace

from promptjury.calls.budget import CapReached
from promptjury.calls.client import Answer, ModelClient
from promptjury.calls.recording import CallId
from promptjury.common.values import as_text
from promptjury.gate.outcomes import attempt_outcome, mean
from promptjury.grading.assertion import Assertion
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.json_schema import Schema
from promptjury.grading.judges import AttemptPanel, Bench
from promptjury.grading.metrics.expression import evaluate
from promptjury.grading.preview import context_of
from promptjury.model.attempt import Attempt, Labels
from promptjury.model.grades import AssertionResult
from promptjury.model.messages import Reply, Request
from promptjury.model.run import Calls
from promptjury.model.suite import Case, Prompt, Suite
from promptjury.providers.errors import CallError, Halted, Rejected
from promptjury.runner.options import CacheMode
from promptjury.targets.rendering import Rendered, case_request, render_case


@dataclass(slots=True)
class Question:
    """A case as one side puts it."""

    case: Case
    model: str
    rendered: Rendered
    request: Request


class Examiner:
    """Grades by the suite as it is today, whichever prompt gave the reply."""

    def __init__(self, suite: Suite, switchboard: ModelClient, calls: Calls) -> None:
        self.suite, self.switchboard, self.calls = suite, switchboard, calls
        self.halted: str | None = None
        self.borrowed = False
        """A replay took some of the base side from the base revision's recording."""
        self._schema = Schema(suite.prompt.output_schema) if suite.prompt.output_schema else None
        self._shared = [Assertion(spec.definition, templated=True) for spec in suite.assertions]
        self._bench = Bench(suite.judges, suite.default_judge)

    def question(self, case: Case, prompt: Prompt, model: str) -> Question:
        rendered = render_case(prompt, case)
        application = self.switchboard.project.provider(model).is_application
        return Question(case, model, rendered, case_request(prompt, case, rendered, application=application))

    async def attempts(self, question: Question, occasion: CallId, cache: CacheMode) -> list[Attempt]:
        samples = range(self.suite.sampling.samples)
        return await together([self.attempt(question, replace(occasion, sample=sample), cache) for sample in samples])

    async def attempt(self, question: Question, occasion: CallId, cache: CacheMode) -> Attempt:
        try:
            answer = await self._call(occasion, cache, question.model, question.request, "candidate")
        except CallError as error:
            return await self.unanswered(question, str(error), rejected=isinstance(error, Rejected))
        attempt = await self.grade(question, answer.reply, occasion, cache)
        attempt.origin = answer.origin
        return attempt

    async def grade(self, question: Question, reply: Reply, occasion: CallId, cache: CacheMode) -> Attempt:
        if reply.fault:
            attempt = await self.unanswered(question, reply.fault, rejected=reply.finish_reason == "content_filter")
        else:
            panel = AttemptPanel(self._bench, partial(self._call, occasion, cache), self.switchboard.cache.forget)
            context, results = self._context(question, reply, panel), []
            for assertion in self._assertions(question.case):
                results.append(result := await assertion.evaluate(context))
                if result.judges and result.status == "errored" and result.type != "expression":
                    panel.discard_last()
            score = mean([result.score for result in results])
            attempt = Attempt(
                status=attempt_outcome(results), score=score, assertions=results, labels=await self._labels(context)
            )
        attempt.output, attempt.thinking, attempt.tool_calls = reply.text, reply.thinking, reply.tool_calls
        attempt.finish_reason, attempt.truncated = reply.finish_reason, reply.finish_reason == "length"
        attempt.usage, attempt.cost_usd, attempt.latency_ms = reply.usage, reply.cost_usd, reply.latency_ms
        attempt.transport_retries, attempt.metadata, attempt.artifacts = reply.retries, reply.metadata, reply.artifacts
        return attempt

    async def unanswered(self, question: Question, error: str, *, rejected: bool = False) -> Attempt:
        """Its assertions are listed all the same, so that a mean of scores knows how many it lacks."""
        results = [
            AssertionResult(
                label=each.label,
                type=each.type,
                status="errored",
                passed=False,
                score=None,
                reason="there is no reply to grade",
                duration_ms=0.0,
            )
            for each in self._assertions(question.case)
        ]
        labels = await self._labels(self._context(question, Reply(""), None))
        labels = labels and Labels(labels.expected, None)
        return Attempt(status="errored", error=error, rejected=rejected, assertions=results, labels=labels)

    def _assertions(self, case: Case) -> list[Assertion]:
        return (
            [*self._shared, *(Assertion(spec.definition) for spec in case.assertions)]
            if case.assertions
            else self._shared
        )

    def _context(self, question: Question, reply: Reply, panel: AttemptPanel | None) -> Context:
        return context_of(
            self.suite.prompt,
            question.case,
            question.rendered,
            self._schema,
            reply,
            provider=question.model,
            panel=panel,
        )

    async def _labels(self, context: Context) -> Labels | None:
        if not (classifier := self.suite.classifier):
            return None
        expected, predicted = [
            await _label(formula.text, context) for formula in (classifier.expected, classifier.predicted)
        ]
        return None if expected is None else Labels(expected, predicted)

    async def _call(self, occasion: CallId, cache: CacheMode, model: str, request: Request, role: str) -> Answer:
        try:
            answer = await self.switchboard.call(
                model, request, occasion if role == occasion.role else replace(occasion, role=role), cache
            )
        except Halted as halt:
            # A model that only the baseline uses, and that has been retired, costs the comparison and not the run.
            if isinstance(halt, CapReached) or role != "candidate" or model == occasion.model:
                self.halted = self.halted or str(halt)
            raise
        calls, cost = self.calls, answer.reply.cost_usd
        self.borrowed |= answer.borrowed
        calls.cached += answer.origin == "cache"
        calls.replayed += answer.origin == "replay"
        if answer.origin == "live":
            calls.live += 1
            calls.spent_usd = None if cost is None or calls.spent_usd is None else calls.spent_usd + cost
        return answer


async def _label(expression: str, context: Context) -> str | None:
    try:
        value = await evaluate(expression, context)
    except (BadAnswer, GradingError, Unavailable):
        return None
    return None if value is None else as_text(value)


async def together(jobs: Sequence[Coroutine[Any, Any, Any]]) -> list[Any]:
    """Run them at once; if one raises or is cancelled, so are the rest. A lone one is spared the cost of a task."""
    if len(jobs) == 1:
        return [await jobs[0]]
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
