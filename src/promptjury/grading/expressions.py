"""Evaluating CEL over an attempt, and running the suite's named judges when an expression reaches them."""

from functools import partial
from typing import Any

from promptjury.cel import Deferred, EvaluationError, compile_expression
from promptjury.common.problems import Problem
from promptjury.common.values import quote
from promptjury.grading.bindings import ANSWER, NotReported, expression_bindings, template_values
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.json_schema import Schema
from promptjury.grading.json_text import read_verdict
from promptjury.grading.judges import Verdict
from promptjury.grading.threads import run_unblocking
from promptjury.model.messages import Message
from promptjury.model.suite import MessageTemplate, Prompt
from promptjury.targets.rendering import build_request, render_part, variables_of
from promptjury.templating import TemplateError


async def evaluate(source: str, context: Context) -> Any:
    """The expression's value. Raises BadAnswer, GradingError or Unavailable."""
    while True:
        try:
            if context.is_short:
                return evaluate_now(source, context)
            return await run_unblocking(partial(evaluate_now, source, context), quick=False)
        except Deferred as deferred:
            alias = deferred.key
        context.judges.verdicts[alias] = await _verdict_or_error(alias, context)


def evaluate_now(source: str, context: Context) -> Any:
    """As `evaluate`, but it raises Deferred on reaching a judge that has not run."""
    try:
        return compile_expression(source).evaluate(expression_bindings(context))
    except NotReported as error:
        raise Unavailable(str(error)) from None
    except EvaluationError as error:
        raise _blame(error.roots, str(error)) from None


def wrong_type(source: str, value: Any, wanted: str) -> Exception:
    """The error for an expression whose value is not of the type that its key needs."""
    return _blame(compile_expression(source).names, f"{source} gives {quote(value)}, which is not {wanted}")


def _blame(names: frozenset[str], message: str) -> Exception:
    """What goes wrong in reading the answer is the candidate's fault, unless a judge had a part in it."""
    if names & ANSWER and "judge" not in names:
        return BadAnswer(message)
    return GradingError(message)


async def _verdict_or_error(alias: str, context: Context) -> Any:
    """An error is kept as a CEL error, which `false && ...` and `true || ...` absorb."""
    try:
        return await _ask_named_judge(alias, context)
    except BadAnswer as error:  # the judge's prompt reads a field that the output lacks
        return EvaluationError(str(error), frozenset({"output"}))
    except (GradingError, Unavailable) as error:
        return EvaluationError(f"judge `{alias}`: {error}")


async def _ask_named_judge(alias: str, context: Context) -> Any:
    judge = context.judges.named[alias]
    messages: tuple[Message, ...] = ()
    for part in judge.prompt.parts:
        messages += await _render(part, judge.prompt, context)
    request = build_request(judge.prompt, messages, ())
    read = partial(_read_named_verdict, judge.schema)
    verdict = await context.judges.ask(alias, judge.prompt.models[0], request, read)
    return verdict.value


async def _render(part: MessageTemplate, prompt: Prompt, context: Context) -> tuple[Message, ...]:
    variables = variables_of(part)
    if part.inputs is None:
        values = template_values(context, variables) | {"input": context.inputs}
    else:
        values = {name: await evaluate(expression.text, context) for name, expression in part.inputs.items()}
    try:
        return render_part(part, prompt.vars | values)
    except Problem as problem:
        if isinstance(problem, TemplateError) and problem.missing and "output" in variables:
            raise BadAnswer(problem.message) from None
        raise GradingError(problem.message) from None


def _read_named_verdict(schema: Schema | None, text: str) -> Verdict[Any]:
    """Where the judge has no schema, a reply that is not JSON stands for its own text."""
    try:
        value = read_verdict(text)
    except ValueError:
        if schema:
            raise GradingError(f"its reply is not one JSON value: {quote(text)}") from None
        return Verdict(text.strip())
    violation = schema.violation(value) if schema else None
    if violation:
        raise GradingError(f"its reply does not fit its output schema ({violation}): {quote(text)}")
    return Verdict(value)
