"""The judges of one attempt."""

from collections.abc import Collection
from functools import partial
from typing import Any

from promptjury.calls.caller import Caller
from promptjury.calls.client import Response
from promptjury.common.problems import Problem
from promptjury.common.values import digest, quote
from promptjury.grading.bindings import template_values
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer, GradingError, Unavailable
from promptjury.grading.json_schema import Schema
from promptjury.grading.json_text import read_verdict
from promptjury.grading.metrics.expression import evaluate
from promptjury.model.grades import JudgeCall
from promptjury.model.messages import Message, Reply, Request
from promptjury.model.suite import MessageTemplate, Prompt
from promptjury.providers.errors import CallError, Halted
from promptjury.targets.rendering import build_request
from promptjury.templating import TemplateError, compile_template


class SuiteJudges:
    """A suite's judges, ready for every attempt."""

    def __init__(self, judges: dict[str, Prompt], default_model: str | None) -> None:
        self.judges = judges
        self.default_model = default_model
        self.schemas = {alias: Schema(judge.output_schema) for alias, judge in judges.items() if judge.output_schema}


class Judges:
    def __init__(self, suite_judges: SuiteJudges, caller: Caller) -> None:
        self.halted: str | None = None
        self._suite_judges = suite_judges
        self._caller = caller
        self._responses: dict[str, Response] = {}

    @property
    def aliases(self) -> Collection[str]:
        return self._suite_judges.judges.keys()

    async def ask(
        self, name: str, model: str | None, request: Request, context: Context, schema: Schema | None = None
    ) -> Reply:
        if not (model := model or self._suite_judges.default_model):
            raise Unavailable("this judge has no model; give it a `provider_id`")
        asked_before = (question := digest([model, request])) in self._responses
        if not asked_before:
            usable = partial(_is_usable, schema or (request.output_schema and Schema(request.output_schema)) or None)
            try:
                self._responses[question] = await self._caller.ask(
                    self._caller.project.full_name(model), request, role=f"judge {name}", usable=usable
                )
            except CallError as error:
                self.halted = str(error) if isinstance(error, Halted) else self.halted
                raise GradingError(f"the judge's call failed: {error}") from None
        reply, origin = self._responses[question]
        cost = reply.cost_usd and reply.cost_usd * (not asked_before)
        call = JudgeCall(
            name=name,
            model=model,
            reply=reply.text,
            usage=reply.usage,
            cost_usd=cost,
            latency_ms=reply.latency_ms,
            origin=origin,
        )
        context.judge_calls.append(call)
        if reply.finish_reason == "length":
            raise GradingError("the judge's reply was cut off at the token limit; raise its `max_tokens`")
        if reply.fault:
            raise GradingError(f"the judge gave no verdict: {reply.fault}")
        return reply

    async def consult(self, alias: str, context: Context) -> Any:
        judge = self._suite_judges.judges[alias]
        messages = [Message(part.role or "user", await _render(part, judge, context)) for part in judge.parts]
        schema = self._suite_judges.schemas.get(alias)
        reply = await self.ask(alias, judge.models[0], build_request(judge, tuple(messages), ()), context, schema)
        return _verdict(reply.text, schema)


def _is_usable(schema: Schema | None, reply: Reply) -> bool:
    try:
        _verdict(reply.text, schema)
    except GradingError:
        return False
    return reply.finish_reason != "length"


async def _render(part: MessageTemplate, judge: Prompt, context: Context) -> str:
    template = compile_template(part.text, part.syntax)
    if part.inputs is None:
        values = template_values(context, template.variables) | {"input": context.inputs}
    else:
        values = {name: await evaluate(formula.text, context) for name, formula in part.inputs.items()}
    try:
        return template.render(judge.vars | values)
    except Problem as problem:
        lacks_field = isinstance(problem, TemplateError) and problem.missing and "output" in template.variables
        raise (BadAnswer if lacks_field else GradingError)(problem.message) from None


def _verdict(text: str, schema: Schema | None) -> Any:
    """With no schema, a reply that is not JSON is its text."""
    try:
        verdict = read_verdict(text)
    except ValueError:
        if schema:
            raise GradingError(f"its reply is not one JSON value: {quote(text)}") from None
        return text.strip()
    if schema and (violation := schema.violation(verdict)):
        raise GradingError(f"its reply does not fit its output schema ({violation}): {quote(text)}")
    return verdict
