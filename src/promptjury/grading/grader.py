"""Grading one transcript by the assertions of a suite."""

from collections.abc import Sequence
from dataclasses import replace

from promptjury.calls.caller import Caller
from promptjury.common.values import as_text, count
from promptjury.grading.assertion import Assertion, make_ids_unique
from promptjury.grading.calibration import human_verdict, without_label
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.expressions import evaluate
from promptjury.grading.json_schema import Schema
from promptjury.grading.judges import Judges, NamedJudge
from promptjury.grading.metrics.group import weighted_score
from promptjury.grading.preview import case_context
from promptjury.grading.transforms import apply_transform
from promptjury.model.attempt import Attempt, Labels, Outcome
from promptjury.model.grades import AssertionResult
from promptjury.model.messages import Reply
from promptjury.model.suite import Case, Suite
from promptjury.model.transcript import Transcript, Turn
from promptjury.targets.target import PreparedCase


class Grader:
    """Grades by the suite as it is today, whichever prompt gave the transcript."""

    def __init__(self, suite: Suite, prompt_version: str | None = None) -> None:
        self._suite = suite
        self._prompt_version = prompt_version or suite.version
        self._prompt_template = "\n\n".join(part.text for part in suite.prompt.parts) or None
        self._schema = Schema(suite.prompt.output_schema) if suite.prompt.output_schema else None
        self._named_judges = {alias: NamedJudge.of(prompt) for alias, prompt in suite.judges.items()}
        self._transforms = (suite.transform.text,) if suite.transform else ()
        self._shared = [
            Assertion(spec.definition, templated=True, transforms=self._transforms) for spec in suite.assertions
        ]
        make_ids_unique(self._shared)

    async def grade(self, prepared: PreparedCase, transcript: Transcript, model: str, caller: Caller) -> Attempt:
        """The attempt with its grades. The sampler adds the transcript to it."""
        context = self._context(prepared, transcript, model)
        context.judges = Judges(self._suite.default_judge, caller, self._named_judges)
        calibrated = self._suite.calibration.assertion if self._suite.calibration else None
        results = []
        for assertion in self._assertions(prepared.case):
            shown = without_label(self._suite, context) if assertion.label == calibrated else context
            results.append(await assertion.evaluate(shown))
        if transcript.out_of_steps:
            results.append(_out_of_steps(transcript))
        elif transcript.unsent_turns:
            results.append(_ended_early(transcript))
        return Attempt(
            status=_outcome(results),
            score=weighted_score(results),
            assertions=results,
            labels=await self._labels(context, answered=True),
            human_passed=self._human_passed(prepared.case),
            halted=next(iter(context.judges.halts), None),
            not_recorded=bool(context.judges.not_recorded),
        )

    async def ungraded(self, prepared: PreparedCase, model: str) -> Attempt:
        """An attempt with nothing to grade. It lists its assertions, so that a mean of scores knows what it lacks."""
        no_answer = Transcript(prepared.request.messages, (Turn(Reply("")),))
        context = self._context(prepared, no_answer, model)
        return Attempt(
            status="errored",
            assertions=[each.ungraded("there is no reply to grade") for each in self._assertions(prepared.case)],
            labels=await self._labels(context, answered=False),
            human_passed=self._human_passed(prepared.case),
        )

    def _assertions(self, case: Case) -> list[Assertion]:
        if not case.assertions:
            return self._shared
        own = [Assertion(spec.definition, transforms=self._transforms) for spec in case.assertions]
        make_ids_unique(own, taken=[assertion.id for assertion in self._shared])
        return self._shared + own

    def _context(self, prepared: PreparedCase, transcript: Transcript, model: str) -> Context:
        context = case_context(self._suite, prepared.case, prepared.rendered, self._schema, transcript)
        context.provider = model
        context.prompt_template = self._prompt_template
        context.prompt_version = self._prompt_version
        return context

    def _human_passed(self, case: Case) -> bool | None:
        return human_verdict(self._suite, case) if self._suite.calibration else None

    async def _labels(self, context: Context, *, answered: bool) -> Labels | None:
        classifier = self._suite.classifier
        if not classifier:
            return None
        expected = await _class_name(classifier.expected.text, context, ())
        if expected is None:
            return None
        if not answered:
            return Labels(expected, None)
        return Labels(expected, await _class_name(classifier.predicted.text, context, self._transforms))


async def grade_alone(
    assertion: Assertion, context: Context, caller: Caller, default_judge: str | None
) -> AssertionResult:
    """Grades outside a suite, by an assertion that calls a model or runs code."""
    return await assertion.evaluate(replace(context, judges=Judges(default_judge, caller)))


def _outcome(results: Sequence[AssertionResult]) -> Outcome:
    """A failure outranks an error, because no verdict of the errored assertion could undo it."""
    unmet = {result.status for result in results if result.weight and not result.passed}
    if "completed" in unmet:
        return "failed"
    return "errored" if unmet else "passed"


def _out_of_steps(transcript: Transcript) -> AssertionResult:
    steps = count(transcript.turns[-1].steps, "step")
    return AssertionResult(
        id="max_steps",
        label="max_steps",
        type="max_steps",
        status="completed",
        passed=False,
        score=0.0,
        reason=f"the model was still calling tools after {steps}, which is all that `max_steps` allows",
        duration_ms=0.0,
    )


def _ended_early(transcript: Transcript) -> AssertionResult:
    """The assertions were written for the whole script, so their passing shows nothing yet."""
    unanswered = [call.name for call in transcript.turns[-1].reply.tool_calls if call.result is None]
    return AssertionResult(
        id="conversation",
        label="conversation",
        type="conversation",
        status="errored",
        passed=False,
        score=None,
        reason=(
            f"the model called `{unanswered[-1]}`, which has no answer, so the conversation ended with "
            f"{count(transcript.unsent_turns, 'turn')} of the user unsent; give that tool `returns`"
        ),
        duration_ms=0.0,
    )


async def _class_name(expression: str, context: Context, transforms: Sequence[str]) -> str | None:
    try:
        for transform in transforms:
            context = await apply_transform(transform, context)
        value = await evaluate(expression, context)
    except (BadAnswer, GradingError, Unavailable):
        return None
    return None if value is None else as_text(value)
