"""Grading one transcript by the assertions of a suite."""

from collections.abc import Sequence

from promptjury.calls.caller import Caller
from promptjury.common.values import as_text, mean
from promptjury.grading.assertion import Assertion
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.json_schema import Schema
from promptjury.grading.judges import Judges, SuiteJudges
from promptjury.grading.metrics.expression import evaluate
from promptjury.grading.preview import context_of
from promptjury.model.attempt import Attempt, Labels, Outcome
from promptjury.model.grades import AssertionResult
from promptjury.model.messages import Reply
from promptjury.model.suite import Case, Suite
from promptjury.model.transcript import Transcript
from promptjury.targets.target import PreparedCase


class Grader:
    """Grades by the suite as it is today, whichever prompt gave the transcript."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._schema = Schema(suite.prompt.output_schema) if suite.prompt.output_schema else None
        self._shared = [Assertion(spec.definition, templated=True) for spec in suite.assertions]
        self._judges = SuiteJudges(suite.judges, suite.default_judge)

    async def grade(self, prepared: PreparedCase, transcript: Transcript, model: str, caller: Caller) -> Attempt:
        """The attempt has its grades. The sampler adds the transcript to it."""
        judges = Judges(self._judges, caller)
        context = self._context(prepared, transcript.reply, model, judges)
        results = [await assertion.evaluate(context) for assertion in self._assertions(prepared.case)]
        return Attempt(
            status=_outcome(results),
            score=mean(result.score for result in results),
            assertions=results,
            labels=await self._labels(context),
            halted=judges.halted,
        )

    async def ungraded(self, prepared: PreparedCase, model: str) -> Attempt:
        """An attempt with nothing to grade. It lists its assertions, so that a mean of scores knows what it lacks."""
        results = [
            AssertionResult(
                label=assertion.label,
                type=assertion.type,
                status="errored",
                passed=False,
                score=None,
                reason="there is no reply to grade",
                duration_ms=0.0,
            )
            for assertion in self._assertions(prepared.case)
        ]
        labels = await self._labels(self._context(prepared, Reply(""), model, None))
        return Attempt(status="errored", assertions=results, labels=labels and Labels(labels.expected, None))

    def _assertions(self, case: Case) -> list[Assertion]:
        return self._shared + [Assertion(spec.definition) for spec in case.assertions]

    def _context(self, prepared: PreparedCase, reply: Reply, model: str, judges: Judges | None) -> Context:
        prompt = self._suite.prompt
        return context_of(prompt, prepared.case, prepared.rendered, self._schema, reply, provider=model, panel=judges)

    async def _labels(self, context: Context) -> Labels | None:
        classifier = self._suite.classifier
        if not classifier:
            return None
        expected = await _label(classifier.expected.text, context)
        predicted = await _label(classifier.predicted.text, context)
        return None if expected is None else Labels(expected, predicted)


def _outcome(results: Sequence[AssertionResult]) -> Outcome:
    unmet = {result.status for result in results if not result.passed}
    if "completed" in unmet:
        return "failed"
    return "errored" if unmet else "passed"


async def _label(expression: str, context: Context) -> str | None:
    try:
        value = await evaluate(expression, context)
    except (BadAnswer, GradingError, Unavailable):
        return None
    return None if value is None else as_text(value)
