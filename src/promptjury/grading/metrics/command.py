"""`command`: a check in any language."""

from pydantic import Field

from promptjury.common.values import as_text, clip, quote
from promptjury.grading.code import MESSAGE_CHARACTERS, CodeKeys
from promptjury.grading.context import Context
from promptjury.grading.errors import GradingError
from promptjury.grading.fields import ScoreBound
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric

_ANSWER_FORM = '{"passed": true or false, "score": 0 to 100, "reason": TEXT}'


@metric("command", quick=True)
class Command(CodeKeys, Metric):
    """A command, or a Python function, reads the attempt as JSON and gives a verdict."""

    threshold: ScoreBound | None = Field(None, description="The lowest score that passes, from 0 to 100.")

    @property
    def lowest_passing_score(self) -> float | None:
        return self.threshold

    async def grade(self, context: Context) -> Grade:
        answer = await self.run(context)
        fields = answer if isinstance(answer, dict) else {"passed": answer}
        passed = fields.get("passed")
        score = fields.get("score")
        is_number = isinstance(score, int | float) and not isinstance(score, bool)
        is_well_formed = isinstance(passed, bool | None) and (score is None or is_number) and "pass" not in fields
        if not is_well_formed or (passed is None and self.threshold is None):
            raise GradingError(f"the code gave {quote(answer)}, and must give {_ANSWER_FORM}")
        if self.threshold is not None:
            if score is None:
                raise GradingError(f"the code gave no `score` to hold against the threshold: {quote(answer)}")
            passed = passed is not False and score >= self.threshold
        reason = fields.get("reason") or f"the code gave {quote(answer)}"
        return Grade(bool(passed), clip(as_text(reason), MESSAGE_CHARACTERS), score)
