"""Outputs that a dataset already holds, which are graded with no call to a candidate."""

from typing import Any

from promptjury.calls.caller import Caller
from promptjury.cel import EvaluationError, compile_expression
from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.model.messages import Request
from promptjury.model.suite import Case, Expression
from promptjury.model.transcript import Transcript
from promptjury.providers.errors import Rejected
from promptjury.targets.bindings import case_bindings
from promptjury.targets.logs import read_log
from promptjury.targets.rendering import Rendered
from promptjury.targets.target import PreparedCase, Target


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
        """Raises CallError."""
        try:
            opening = self._transcript(case).opening
        except Problem as problem:
            raise Rejected(problem.message) from None
        return PreparedCase(case, Rendered("", opening, {}), Request("", opening))

    async def run(self, prepared: PreparedCase, caller: Caller) -> Transcript:
        return self._transcript(prepared.case)

    def fingerprint(self, prepared: PreparedCase) -> str:
        return digest(self._transcript(prepared.case))

    def _transcript(self, case: Case) -> Transcript:
        return stored_transcript(self._output, case, self._shared_vars)


def stored_transcript(output: Expression, case: Case, shared_vars: dict[str, Any]) -> Transcript:
    """Raises Problem."""
    transcript = read_log(evaluate_on_case(output, case, shared_vars), case.messages)
    return transcript.with_metadata(case.metadata) if case.metadata else transcript
