"""`kind: schema`."""

from promptjury.common.problems import Problem
from promptjury.metrics.context import Context
from promptjury.metrics.faults import Unavailable
from promptjury.metrics.metric import Grade, Metric
from promptjury.metrics.registry import metric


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
