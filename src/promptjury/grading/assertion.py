"""An assertion as written, made ready to grade: its templates, turn, transform and `negate`."""

from collections.abc import Awaitable, Collection, Iterable, Sequence
from copy import copy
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
from promptjury.grading.definitions import code_in, field_name, models_in, redefined_keys, template_keys, type_of
from promptjury.grading.equivalents import equivalent_key
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.fields import TurnChoice
from promptjury.grading.grades import checked, negated, require_whole_replies, worst_turn
from promptjury.grading.metric import CommonKeys, Grade, Metric, ScoredMetric
from promptjury.grading.metrics.group import Group, MemberResult
from promptjury.grading.registry import get_metric
from promptjury.grading.threads import run_unblocking
from promptjury.grading.transforms import Transform, apply_transform
from promptjury.model.grades import AssertionResult, AssertionStatus
from promptjury.templating import TemplateError, TreeTemplate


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
        turn: TurnChoice | None = None,
    ) -> None:
        self.definition = definition
        self.templated = templated
        self.type = type_of(definition)
        self.metric_class = get_metric(self.type)
        self._keys = {key: value for key, value in definition.items() if key not in ("type", "kind")}
        self._templates = self._compile_templates() if templated else {}
        self._as_written = self._read({}, unrendered=self._templates.keys())

        self.common = self._common_keys()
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
        result, _ = await self._evaluate(context, None)
        return result

    def ungraded(self, reason: str) -> AssertionResult:
        """Its result for an attempt that has nothing to grade."""
        return self._result("errored", Grade(False, reason), self._as_written)

    async def _evaluate(self, context: Context, group_turn: int | None) -> MemberResult:
        """`group_turn` is the turn that its group is grading, which counts unless it names one itself."""
        if self.common.turn == "all":
            turns = range(1, context.turn_count + 1)
            return worst_turn([await self._evaluate_turn(context, turn) for turn in turns])
        turn = context.turn_count if self.common.turn == "last" else self.common.turn
        return await self._evaluate_turn(context, turn or group_turn)

    async def _evaluate_turn(self, context: Context, turn: int | None) -> MemberResult:
        """With no turn, it grades the whole attempt."""
        start = perf_counter()
        may_call_a_model = self.needs_caller or context.judges.named or not self.metric_class.quick
        if may_call_a_model:
            context = copy(context)
            context.judges = context.judges.for_assertion()
        members = []
        for member in self.members:
            members.append(await member._evaluate(context, turn))

        status: AssertionStatus = "completed"
        bad_answer = False
        metric = self._as_written
        try:
            if turn or self.transforms:
                context = await self._narrow(context, turn)
            if self._templates:
                metric = self._filled_metric(context)
            assert metric is not None, "an assertion with no template is complete as it is written"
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
        result.turn = turn
        result.transformed = context.output if context.is_transformed else None
        result.judges = tuple(context.judges.calls)
        for member_result, is_bad_answer in members:
            result.members += (member_result,)
            result.judges += member_result.judges
            if is_bad_answer and member_result.weight and not grade.passed:
                bad_answer = True
        result.duration_ms = round((perf_counter() - start) * 1000, 3)
        return MemberResult(result, bad_answer)

    async def _narrow(self, context: Context, turn: int | None) -> Context:
        """The part of the attempt that this assertion grades. A group leaves its transforms to each of its members."""
        if turn:
            context = context.of_turn(turn, all_text=self._bans_all_text)
        if not self.members:
            for transform in self.transforms:
                context = await apply_transform(transform, context)
        return context

    @cached_property
    def _bans_all_text(self) -> bool:
        """Under `turn: all`, a ban on a text also covers what the model wrote beside its tool calls."""
        metric = self._as_written
        is_ban = metric is not None and metric.searches_output and metric.claims_absence
        return self.turn == "all" and is_ban and not self.transforms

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
        if members and isinstance(metric, Group):
            pending: Grade | Awaitable[Grade] = metric.combine(members)
        elif self.metric_class.quick and context.is_short:
            pending = metric.grade(context)
        else:
            pending = await run_unblocking(partial(metric.grade, context), quick=False)
        if not isinstance(pending, Grade) and isawaitable(pending):
            pending = await pending
        grade = checked(pending)
        if metric.negate:
            grade = negated(grade)
        if grade.passed and context.any_reply_truncated and metric.claims_absence:
            require_whole_replies(metric, context)
        return grade

    def _result(self, status: AssertionStatus, grade: Grade, metric: Metric | None) -> AssertionResult:
        score = grade.score
        if score is None and status == "completed":
            score = 100.0 if grade.passed else 0.0
        threshold = metric.lowest_passing_score if metric else None
        has_scale = threshold is not None if metric else issubclass(self.metric_class, ScoredMetric)
        return AssertionResult(
            id=self.id,
            label=self.label,
            type=self.type,
            status=status,
            passed=grade.passed,
            score=score,
            graded=has_scale or grade.score is not None,
            threshold=None if self.common.negate else threshold,
            weight=self.common.weight,
            reason=grade.reason,
            duration_ms=0.0,
            leaves=grade.leaves,
            calls=grade.calls,
        )

    def _common_keys(self) -> CommonKeys:
        redefined = redefined_keys(self.metric_class)
        if self._as_written and not redefined:
            return self._as_written
        return read_settings(CommonKeys, _only(self._keys, CommonKeys.model_fields.keys() - redefined))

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
