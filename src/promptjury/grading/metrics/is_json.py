"""`is_json`."""

from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric


@metric("is_json")
class IsJson(Metric):
    """The output is JSON, plain or in a Markdown fence."""

    def grade(self, context: Context) -> Grade:
        try:
            _ = context.json
        except BadAnswer as error:  # here parsing is the comparison, so `negate` does invert it
            return Grade(False, str(error))
        return Grade(True, "the output is JSON")
