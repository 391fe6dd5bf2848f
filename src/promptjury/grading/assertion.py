"""An assertion as written, made ready to grade: its templates, turn, transform and `negate`."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from inspect import isawaitable
from time import perf_counter
from typing import Any

from promptjury.common.mistakes import Mistake, Mistakes, read_settings
from promptjury.common.problems import Problem
from promptjury.common.secrets import hide_secrets_in_error
from promptjury.common.settings import JsonObject
from promptjury.common.values import clip, digest
from promptjury.grading.bindings import template_values
from promptjury.grading.context import Context
from promptjury.grading.definitions import code_in, field_name, models_in, template_keys, type_of
from promptjury.grading.equivalents import equivalent_key
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.metric import CommonKeys, Grade, Metric, ScoredMetric
from promptjury.grading.metrics.group import Group, MemberResult
from promptjury.grading.registry import get_metric
from promptjury.grading.threads import run_unblocking
from promptjury.grading.transforms import Transform, apply_transform
from promptjury.model.grades import AssertionResult, AssertionStatus
from promptjury.templating import TemplateError, TreeTemplate

_SCORE_TOLERANCE = 0.01
"""Floating point can put a plugin's score this far outside 0 to 100."""


class Assertion:
    """Raises Problem if the definition is wrong.

    With `templated`, its keys are templates over the case and the answer. `transforms` and `turn` are those of the
    suite or the group that it stands in.
    """

    def __init__(
        self,
        definition: JsonObject,
        *,
        templated: bool = False,
        transforms: tuple[Transform, ...] = (),
        turn: int | None = None,
    ) -> None:
        self.definition = definition
        self.templated = templated
        self.type = type_of(definition)
        self.metric_class = get_metric(self.type)
        self._keys = {key: value for key, value in definition.items() if key not in ("type", "kind")}
        self._templates = self._compile_templates() if templated else {}
        self._as_written = self._read({}, unrendered=self._templates.keys())

        self.common = self._as_written or read_settings(CommonKeys, _only(self._keys, CommonKeys.model_fields))
        self.label = self.common.label or self.type
        self.turn = self.common.turn or turn
        self.transforms = (*transforms, self.common.transform) if self.common.transform else transforms
        self.members = self._build_members()

        self.own_variables = {name for template in self._templates.values() for name in template.variables}
        self.variables: set[str] = self.own_variables.union(*(member.variables for member in self.members))
        """The names that its templates read, and its members' too."""

    @cached_property
    def id(self) -> str:
        """Identifies it among the case's assertions, once `make_ids_unique` has seen them."""
        return self.common.label or f"{self.type}:{digest(self._keys, 8)}"

    @cached_property
    def needs_caller(self) -> bool:
        """Whether it calls a model or runs code."""
        return bool(models_in(self.definition) or code_in(self.definition))

    def metric_for(self, context: Context, *, unknown: Collection[str] = ()) -> Metric | None:
        """The metric with its templates filled in. Raises Problem.

        A template that reads an `unknown` name stays as written. If its key cannot hold text, there is no metric.
        """
        if not self._templates:
            return self._as_written
        values = template_values(context, self.own_variables.difference(unknown))
        rendered = {}
        for key, template in self._templates.items():
            if template.variables.isdisjoint(unknown):
                rendered[key] = template.render(values)
        return self._read(rendered, unrendered=self._templates.keys() - rendered.keys())

    async def evaluate(self, context: Context) -> AssertionResult:
        result, _ = await self._evaluate(context)
        return result

    async def _evaluate(self, context: Context) -> MemberResult:
        start = perf_counter()
        may_call_a_model = self.needs_caller or context.judges.named or not self.metric_class.quick
        if may_call_a_model:
            context = copy(context)
            context.judges = context.judges.for_assertion()
        members = [await member._evaluate(context) for member in self.members]

        status: AssertionStatus = "completed"
        bad_answer = False
        metric = self._as_written
        try:
            context = await self._narrow(context)
            metric = self._filled_metric(context)
            grade = await self._grade(metric, context, members)
        except BadAnswer as error:
            bad_answer = True
            grade = Grade(False, str(error))
        except Unavailable as error:
            status = "unavailable"
            grade = Grade(False, str(error))
        except (GradingError, Problem) as error:
            status = "errored"
            grade = Grade(False, str(error))
        except (Exception, SystemExit) as error:  # a plugin's crash costs one assertion, not the run
            status = "errored"
            message = clip(hide_secrets_in_error(str(error)), 300)
            grade = Grade(False, f"the metric raised {type(error).__name__}: {message}")

        result = self._result(status, grade, metric)
        result.duration_ms = round((perf_counter() - start) * 1000, 3)
        result.transformed = context.output if context.is_transformed else None
        result.members = tuple(member.result for member in members)
        result.judges = (*context.judges.calls, *(call for member in result.members for call in member.judges))
        return MemberResult(result, bad_answer)

    def ungraded(self, reason: str) -> AssertionResult:
        """Its result for an attempt that has nothing to grade."""
        return self._result("errored", Grade(False, reason), self._as_written)

    async def _narrow(self, context: Context) -> Context:
        """The part of the attempt that this assertion grades. A group leaves that to each of its members."""
        if self.members:
            return context
        if self.turn:
            context = context.of_turn(self.turn)
        for transform in self.transforms:
            context = await apply_transform(transform, context)
        return context

    def _filled_metric(self, context: Context) -> Metric:
        try:
            metric = self.metric_for(context)
        except TemplateError as error:
            if not error.missing:
                raise
            if "output" in self.own_variables:
                raise BadAnswer(error.message) from None
            raise Unavailable(error.message) from None
        assert metric is not None, "every template was filled in"
        return metric

    async def _grade(self, metric: Metric, context: Context, members: Sequence[MemberResult]) -> Grade:
        if isinstance(metric, Group):
            grade = metric.combine(members)
        else:
            pending = await run_unblocking(partial(metric.grade, context), quick=metric.quick and context.is_short)
            grade = _checked(await pending if isawaitable(pending) else pending)
        if metric.negate:
            grade = _negated(grade)
        if grade.passed and context.truncated and metric.claims_absence:
            raise GradingError("the reply was cut off at the token limit, so it cannot show that something is absent")
        return grade

    def _result(self, status: AssertionStatus, grade: Grade, metric: Metric | None) -> AssertionResult:
        score = grade.score
        if score is None and status == "completed":
            score = 100.0 if grade.passed else 0.0
        threshold = None
        if metric and not metric.negate:
            threshold = metric.lowest_passing_score
        return AssertionResult(
            id=self.id,
            label=self.label,
            type=self.type,
            status=status,
            passed=grade.passed,
            score=score,
            graded=grade.score is not None or threshold is not None or issubclass(self.metric_class, ScoredMetric),
            threshold=threshold,
            weight=self.common.weight,
            reason=grade.reason,
            duration_ms=0.0,
            turn=self.turn,
            leaves=grade.leaves,
            calls=grade.calls,
        )

    def _compile_templates(self) -> dict[str, TreeTemplate]:
        """A key with no variable is filled in at once, so that it costs nothing for each case."""
        templates = {}
        for key in _only(self._keys, template_keys(self.metric_class)):
            template = TreeTemplate(self._keys[key])
            if template.variables:
                templates[key] = template
            else:
                self._keys[key] = template.render({})
        return templates

    def _read(self, rendered: JsonObject, *, unrendered: Collection[str]) -> Metric | None:
        """A key that is still a template cannot be held to its type yet, so its mistakes do not count."""
        try:
            return read_settings(self.metric_class, self._keys | rendered)
        except Mistakes as failure:
            real = [mistake for mistake in failure.mistakes if not mistake.path or mistake.path[0] not in unrendered]
            if real:
                raise Mistakes([self._with_better_hint(mistake) for mistake in real]) from None
            return None

    def _with_better_hint(self, mistake: Mistake) -> Mistake:
        """For a key of promptfoo's, the nearest spelling is seldom the key that was meant."""
        if mistake.kind != "unknown_key" or len(mistake.path) > 1:
            return mistake
        fields = self.metric_class.model_fields.items()
        known = [field.validation_alias if isinstance(field.validation_alias, str) else name for name, field in fields]
        meant = equivalent_key(str(mistake.path[0]), known)
        return mistake._replace(hint=f"Here that key is called `{meant}`.", meant=(meant,)) if meant else mistake

    def _build_members(self) -> list["Assertion"]:
        if not isinstance(self._as_written, Group):
            return []
        members = []
        for index, definition in enumerate(self._as_written.assertions):
            try:
                members.append(
                    Assertion(definition, templated=self.templated, transforms=self.transforms, turn=self.turn)
                )
            except Mistakes as failure:
                moved = [each._replace(path=("assertions", index, *each.path)) for each in failure.mistakes]
                raise Mistakes(moved) from None
        make_ids_unique(members)
        return members


def make_ids_unique(assertions: Sequence[Assertion], taken: Iterable[str] = ()) -> None:
    """Assertions that share a label are told apart by their content, and identical ones by their order."""
    used = set(taken)
    all_ids = [*used, *(assertion.id for assertion in assertions)]
    for assertion in assertions:
        if assertion.common.label and all_ids.count(assertion.id) > 1:
            assertion.id = f"{assertion.label}:{digest(assertion.definition, 8)}"
        stem = assertion.id
        copies = 1
        while assertion.id in used:
            copies += 1
            assertion.id = f"{stem}#{copies}"
        used.add(assertion.id)


def _only(keys: JsonObject, names: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if field_name(key, names) in names}


def _checked(grade: Grade) -> Grade:
    """A plugin may give NumPy's booleans and numbers, or no Grade at all."""
    if not isinstance(grade, Grade):
        raise GradingError(f"the metric returned a {type(grade).__name__}, and must return a Grade")
    score = None if grade.score is None else float(grade.score)
    if score is not None:
        if not -_SCORE_TOLERANCE <= score <= 100 + _SCORE_TOLERANCE:
            raise GradingError(f"the metric gave the score {score:g}, which is not from 0 to 100")
        score = min(max(score, 0.0), 100.0)
    return Grade(bool(grade.passed), str(grade.reason), score, grade.leaves, grade.calls)


def _negated(grade: Grade) -> Grade:
    score = None if grade.score is None else 100 - grade.score
    return replace(grade, passed=not grade.passed, reason=f"negated: {grade.reason}", score=score)
