"""Outputs that a dataset already holds, which are graded with no call to a candidate."""

from decimal import Decimal
from typing import Any

from promptjury.calls.caller import Caller
from promptjury.cel import EvaluationError, compile_expression
from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.model.messages import Reply, Request
from promptjury.model.suite import Case, Expression
from promptjury.model.transcript import Transcript, Turn
from promptjury.providers.errors import Rejected
from promptjury.targets.bindings import case_bindings
from promptjury.targets.rendering import Rendered
from promptjury.targets.target import PreparedCase, Target, Unfinished


def evaluate_on_case(expression: Expression, case: Case, shared_vars: dict[str, Any]) -> Any:
    """Raises Problem."""
    try:
        return compile_expression(expression.text).evaluate(case_bindings(case.fields_with(shared_vars)))
    except EvaluationError as error:
        hint = f"Give this case what it reads, or correct the expression at {expression.source}."
        raise Problem(f"`{expression.text}` cannot be worked out for this case: {error}", hint) from None


class StoredOutputTarget(Target):
    def __init__(self, output: Expression, shared_vars: dict[str, Any]) -> None:
        self._output = output
        self._shared_vars = shared_vars

    async def prepare(self, case: Case, caller: Caller) -> PreparedCase:
        return PreparedCase(case, Rendered("", case.messages, {}), Request("", case.messages))

    async def run(self, prepared: PreparedCase, caller: Caller) -> Transcript:
        opening = prepared.request.messages
        try:
            text = self._text(prepared.case)
        except Problem as problem:
            raise Unfinished(Rejected(problem.message), Transcript(opening, ())) from None
        return Transcript(opening, (Turn(Reply(text, cost_usd=Decimal(0)), steps=0),))

    def fingerprint(self, prepared: PreparedCase) -> str:
        return self._text(prepared.case)

    def _text(self, case: Case) -> str:
        value = evaluate_on_case(self._output, case, self._shared_vars)
        return "" if value is None else as_text(value)
