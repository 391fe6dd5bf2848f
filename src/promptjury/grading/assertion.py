"""An assertion as written, made ready to grade: its templates, `negate`, and what counts as an error."""

from inspect import isawaitable
from time import perf_counter
from typing import Any

from promptjury.common.mistakes import Mistake, Mistakes, read_settings
from promptjury.common.problems import Problem
from promptjury.common.values import clip
from promptjury.grading.bindings import ANSWER, template_values
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import get_metric
from promptjury.model.grades import AssertionResult
from promptjury.templating import TemplateError, TreeTemplate

TEMPLATED_KEYS = ("value", "expected", "rubric", "context", "name", "arguments")


def type_of(definition: Any) -> str:
    """Both spellings, `type:` and `kind:`, name the same metrics."""
    names = [definition[key] for key in ("type", "kind") if key in definition] if isinstance(definition, dict) else []
    if len(names) != 1 or not isinstance(names[0], str):
        raise Problem("an assertion needs one `type` or `kind`", "Write it like {type: contains, value: Mars}.")
    return names[0]


class Assertion:
    """Raises Problem if the definition is wrong. With `templated`, some keys are templates over case and answer."""

    def __init__(self, definition: dict[str, Any], *, templated: bool = False) -> None:
        self.type = type_of(definition)
        self.label = str(definition.get("label") or self.type)
        self._class = get_metric(self.type)
        self._keys = {key: value for key, value in definition.items() if key not in ("type", "kind")}
        trees = {key: TreeTemplate(self._keys[key]) for key in TEMPLATED_KEYS if templated and key in self._keys}
        self._templates = {key: tree for key, tree in trees.items() if tree.variables}
        self._keys |= {key: tree.render({}) for key, tree in trees.items() if not tree.variables}
        self.variables = {name for tree in self._templates.values() for name in tree.variables}
        self._unrendered = self._read({}, unrendered=set(self._templates))

    def preview(self, context: Context) -> Metric | None:
        """The metric for a case that has no answer yet: templates that read the answer stay as written."""
        if not self._templates:
            return self._unrendered
        values = template_values(context, ())
        early = {key: tree.render(values) for key, tree in self._templates.items() if not tree.variables & ANSWER}
        return self._read(early, unrendered=self._templates.keys() - early.keys())

    async def evaluate(self, context: Context) -> AssertionResult:
        start, context.judge_calls = perf_counter(), []
        status: Any = "completed"
        try:
            grade = await self._grade(context)
        except BadAnswer as error:
            grade = Grade(False, str(error), 0.0)
        except Unavailable as error:
            status, grade = "unavailable", Grade(False, str(error))
        except (GradingError, Problem) as error:
            status, grade = "errored", Grade(False, str(error))
        except Exception as error:  # a custom metric's crash costs one assertion, not the run
            status, grade = (
                "errored",
                Grade(False, f"the metric raised {type(error).__name__}: {clip(str(error), 300)}"),
            )
        return AssertionResult(
            label=self.label,
            type=self.type,
            status=status,
            passed=grade.passed,
            score=grade.score,
            reason=grade.reason,
            duration_ms=round((perf_counter() - start) * 1000, 3),
            leaves=grade.leaves,
            judges=tuple(context.judge_calls),
        )

    async def _grade(self, context: Context) -> Grade:
        metric = self._unrendered if self._unrendered and not self._templates else self._rendered(context)
        pending = metric.grade(context)
        grade = await pending if isawaitable(pending) else pending
        passed, reason = bool(grade.passed), str(grade.reason)
        score = 100.0 * passed if grade.score is None else float(grade.score)
        if not 0 <= score <= 100:
            raise GradingError(f"the metric gave the score {score}, which is not from 0 to 100")
        if metric.negate:
            passed, score, reason = not passed, 100 - score, f"negated: {reason}"
        if passed and context.truncated and metric.claims_absence:
            raise GradingError("the reply was cut off at the token limit, so it cannot show that something is absent")
        return Grade(passed, reason, score, grade.leaves)

    def _rendered(self, context: Context) -> Metric:
        values = template_values(context, self.variables)
        try:
            rendered = {key: tree.render(values) for key, tree in self._templates.items()}
        except TemplateError as error:
            if not error.missing:
                raise
            raise (BadAnswer if "output" in self.variables else Unavailable)(error.message) from None
        return read_settings(self._class, self._keys | rendered)

    def _read(self, rendered: dict[str, Any], *, unrendered: set[str]) -> Metric | None:
        """A key that is still a template cannot be held to its type yet."""
        try:
            return read_settings(self._class, self._keys | rendered)
        except Mistakes as failure:
            real: list[Mistake] = [
                m for m in failure.mistakes if not unrendered.intersection(m.path[:1]) or "unknown key" in m.message
            ]
            if real:
                raise Mistakes(real) from None
            return None
