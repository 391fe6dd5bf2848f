"""`is_json`, `contains_json` and `schema`: the output is JSON, and has the right shape."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from pydantic import AfterValidator, Field

from promptjury.cel.json_text import decode_json
from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.common.values import quote
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, Unavailable
from promptjury.grading.fields import Verbatim
from promptjury.grading.json_schema import Schema
from promptjury.grading.json_text import embedded_json
from promptjury.grading.metric import Grade, Metric
from promptjury.grading.registry import metric


def _compiled(definition: JsonObject) -> Schema:
    return _compile_text(msgspec.json.encode(definition))


@lru_cache(maxsize=256)
def _compile_text(text: bytes) -> Schema:
    return Schema(msgspec.json.decode(text))


def _check_schema(definition: JsonObject) -> JsonObject:
    try:
        schema = _compiled(definition)
    except Problem as problem:
        raise ValueError(str(problem)) from None
    if not schema.constrains:
        raise ValueError("this schema accepts any JSON. Give it a `type`, or remove it.")
    return definition


def _grade_fit(schema: Schema, value: Any) -> Grade:
    violation = schema.violation(value, formats=True)
    if violation:
        return Grade(False, str(violation))
    return Grade(True, "the output fits the schema")


class _WithOwnSchema(Metric):
    # Pydantic's own classes have an attribute called `schema`.
    own_schema: Verbatim[Annotated[JsonObject, AfterValidator(_check_schema)] | None] = Field(
        None, validation_alias="schema", description="A JSON Schema that the JSON must fit."
    )


class _WholeOutput(_WithOwnSchema):
    strict: Verbatim[bool] = Field(False, description="The whole output must be JSON, with no Markdown fence.")

    def parse(self, text: str, context: Context) -> Any:
        """Raises BadAnswer."""
        value = context.json if text is context.output else context.parse(text)
        if self.strict:
            try:
                decode_json(text)
            except ValueError:
                raise BadAnswer(f"the output's JSON is inside a Markdown fence: {quote(text)}") from None
        return value


@metric("is_json", quick=True)
class IsJson(_WholeOutput):
    """The output is JSON."""

    def grade(self, context: Context) -> Grade:
        try:
            value = self.parse(context.output, context)
        except BadAnswer as error:  # here parsing is itself the comparison, so `negate` does invert it
            return Grade(False, str(error))
        if self.own_schema:
            return _grade_fit(_compiled(self.own_schema), value)
        return Grade(True, "the output is JSON")


@metric("contains_json", quick=True)
class ContainsJson(_WithOwnSchema):
    """A JSON object stands somewhere in the output, alone or in a list."""

    def grade(self, context: Context) -> Grade:
        found: list[Any] = []
        for value in embedded_json(context.output):
            objects = [value] if isinstance(value, dict) else [item for item in value if isinstance(item, dict)]
            # A list with no object does not count, because a citation such as [1] is one.
            found += [value, *objects] if isinstance(value, list) and objects else objects
        if not found:
            return Grade(False, f"there is no JSON object in {quote(context.output)}")
        if not self.own_schema:
            return Grade(True, f"the output contains {quote(found[0])}")
        schema = _compiled(self.own_schema)
        grades = [_grade_fit(schema, value) for value in found]
        return next((grade for grade in grades if grade.passed), grades[-1])


@metric("schema", quick=True)
class FitsSchema(_WholeOutput):
    """The output is valid under the prompt's output schema, or under the assertion's own."""

    def grade(self, context: Context) -> Grade:
        if self.own_schema:
            return _grade_fit(_compiled(self.own_schema), self.parse(context.output, context))
        if context.output_schema is None:
            raise Unavailable("there is no output schema")
        # The prompt's schema describes what the model writes, and not what the suite's transform makes of it.
        text = context.reply.text if context.is_transformed and not self.transform else context.output
        return _grade_fit(context.output_schema, self.parse(text, context))

    def lacks_in_prompt(self, context: Context) -> Problem | None:
        if self.own_schema or context.output_schema:
            return None
        hint = "Give it a `schema`, set `prompt.output_schema`, or add output-schema.json to the version."
        return Problem("a `schema` assertion needs an output schema", hint)
