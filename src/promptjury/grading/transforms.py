"""`transform`: grading a value that is worked out from the output, in place of the output itself."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from promptjury.common.mistakes import read_settings
from promptjury.common.problems import Problem
from promptjury.common.values import quote
from promptjury.grading.code import CodeKeys
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError
from promptjury.grading.expressions import evaluate, wrong_type
from promptjury.grading.fields import Cel


def _read_transform(written: Any) -> Any:
    """Picks the form first, so that a mistake is reported for that form alone."""
    if isinstance(written, str | CodeKeys):
        return written
    if not isinstance(written, dict):
        raise ValueError("`transform` must be a CEL expression or a mapping. Write it like `json(output).answer`.")
    try:
        return read_settings(CodeKeys, written)
    except Problem as problem:
        raise ValueError(str(problem)) from None


Transform = Annotated[Cel | CodeKeys, BeforeValidator(_read_transform)]


async def apply_transform(transform: Transform, context: Context) -> Context:
    """Raises BadAnswer, GradingError or Unavailable."""
    try:
        if isinstance(transform, str):
            value = await _by_expression(transform, context)
        else:
            value = await _by_code(transform, context)
    except (BadAnswer, GradingError) as error:
        raise type(error)(f"the transform failed: {error}") from None
    return context.with_output(value)


async def _by_expression(source: str, context: Context) -> Any:
    value = await evaluate(source, context)
    if value is None:  # graded as the text "null", it would pass every check for an absence
        raise wrong_type(source, value, "an output to grade")
    return value


async def _by_code(code: CodeKeys, context: Context) -> Any:
    answer = await code.run(context)
    value = answer.get("output") if isinstance(answer, dict) else None
    if value is None:
        raise GradingError(f'the code gave {quote(answer)}, and must give {{"output": VALUE}}')
    return value
