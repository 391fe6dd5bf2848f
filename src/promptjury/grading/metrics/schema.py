"""`kind: schema`."""

from promptjury.common.problems import Problem
from promptjury.grading.context import Context
from promptjury.grading.errors import Unavailable
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric


@metric("schema")
class FitsSchema(Metric):
    """The output is valid under the prompt's output schema."""

    def grade(self, context: Context) -> Grade:
        if context.output_schema is None:
            raise Unavailable("there is no output schema")
        violation = context.output_schema.violation(context.json)
        return Grade(violation is None, str(violation or "the output fits the schema"))

    def lacks(self, context: Context) -> Problem | None:
        hint = "Set `prompt.output_schema`, or add output-schema.json to the version."
        return None if context.output_schema else Problem("a `schema` assertion needs an output schema", hint)
