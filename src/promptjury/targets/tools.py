"""Answering a model's tool calls."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from promptjury.calls.caller import Caller
from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.common.tasks import together
from promptjury.common.values import as_text
from promptjury.model.messages import Message, Tool, ToolCall
from promptjury.model.suite import Case, ToolHandler
from promptjury.providers.errors import CallError, Rejected
from promptjury.targets.bindings import case_bindings
from promptjury.templating import TemplateError, TreeTemplate


class _BadCall(Exception):
    """The model's own mistake. It is told so, as a real loop would tell it, and may try again."""


class Toolbox:
    def __init__(self, tools: Sequence[Tool], handlers: dict[str, ToolHandler], shared_vars: dict[str, Any]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._handlers = handlers
        self._shared_vars = shared_vars
        self._templates = {
            name: TreeTemplate(handler.returns) for name, handler in handlers.items() if not handler.literal
        }

    def ends_turn(self, calls: Sequence[ToolCall]) -> bool:
        """A tool that the suite offers but does not answer, such as a hand-over to a person, ends the turn."""
        return any(self._has_no_answer(call) for call in calls)

    async def answer(
        self, calls: Sequence[ToolCall], case: Case, caller: Caller, step: int
    ) -> list[tuple[Message, Any] | None]:
        """For each call, the message to send back and the value that it holds. Raises CallError."""
        if len(calls) > limits.TOOL_CALLS:
            raise Rejected(f"the reply makes {len(calls):,} tool calls, which is over the limit of {limits.TOOL_CALLS}")
        return await together([self._answer_one(call, case, caller, step) for call in calls])

    def _has_no_answer(self, call: ToolCall) -> bool:
        return call.name in self._tools and call.name not in self._handlers

    async def _answer_one(self, call: ToolCall, case: Case, caller: Caller, step: int) -> tuple[Message, Any] | None:
        if self._has_no_answer(call):
            return None
        try:
            value = await self._value(call, case, caller, step)
        except _BadCall as mistake:
            error = {"error": str(mistake)}
            return Message("tool", as_text(error), tool_call_id=call.id, is_error=True), error
        return Message("tool", as_text(value), tool_call_id=call.id), value

    async def _value(self, call: ToolCall, case: Case, caller: Caller, step: int) -> Any:
        self._check(call)
        handler = self._handlers[call.name]
        if handler.code:
            role = f"tool {call.name}"
            parameters = self._tools[call.name].parameters or {}
            code = replace(handler.code, keywords=tuple(parameters.get("properties", ())))
            try:
                return await caller.run_variant_code(code, call.arguments, role=role, step=step, cached=handler.cache)
            except CallError as error:
                raise CallError(f"the tool `{call.name}` failed: {error}") from None
        if handler.literal:
            return handler.returns
        return self._fill_template(call, case)

    def _check(self, call: ToolCall) -> None:
        if call.name not in self._tools:
            raise _BadCall(f"There is no tool named {call.name}. The tools are: {', '.join(self._tools)}.")
        if not call.is_readable:
            raise _BadCall("The arguments are not a valid JSON object.")
        parameters = self._tools[call.name].parameters or {}
        missing = [name for name in parameters.get("required", ()) if name not in call.arguments]
        if missing:
            raise _BadCall(f"These required arguments are missing: {', '.join(missing)}.")

    def _fill_template(self, call: ToolCall, case: Case) -> Any:
        template = self._templates[call.name]
        values = case_bindings(case.fields_with(self._shared_vars))
        try:
            return template.render(values | {"arguments": call.arguments})
        except Problem as problem:
            case_has_its_fields = template.variables <= {"arguments", *values}
            reads_arguments = "arguments" in template.variables
            if isinstance(problem, TemplateError) and problem.missing and reads_arguments and case_has_its_fields:
                raise _BadCall("The tool has no answer for these arguments.") from None
            raise CallError(f"the `returns` of the tool `{call.name}` cannot be filled in: {problem.message}") from None
