"""The names that expressions and templates read. A bare name that is not a binding is one of the case's fields."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

from promptjury.cel import Deferred, EvaluationError
from promptjury.common.values import quote
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer
from promptjury.targets.bindings import case_bindings

ANSWER = frozenset({"output", "response"})
"""The bindings that come from the candidate."""


class NotReported(EvaluationError):
    """The provider did not report a figure that the expression reads."""


class _LazyMapping(Mapping[str, Any]):
    """Works out a value only when an expression reads it."""

    def __init__(self, names: Collection[str], read: Callable[[str], Any]) -> None:
        self._names = names
        self._read = read

    def __getitem__(self, name: str) -> Any:
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def expression_bindings(context: Context) -> Mapping[str, Any]:
    """Reading a judge that has not run raises Deferred, so only the judges that evaluation reaches are called."""
    names = {*context.case, *ANSWER, "case", "input", "judge"}
    return _LazyMapping(names, partial(_read_binding, context))


def template_values(context: Context, names: Collection[str]) -> dict[str, Any]:
    """The values for a template that reads these names. Raises BadAnswer if it reads output that cannot be parsed."""
    values = case_bindings(context.case)
    if "output" in names:
        values["output"] = context.value
    if "response" in names:
        values["response"] = context.response
    return values


def _read_binding(context: Context, name: str) -> Any:
    match name:
        case "output":
            try:
                return context.value
            except BadAnswer as error:
                raise EvaluationError(str(error), frozenset({"output"})) from None
        case "case":
            return context.case
        case "input":
            return context.inputs
        case "judge":
            return _LazyMapping(context.judges.named, partial(_read_verdict, context))
        case "response":
            return _LazyMapping(context.response, partial(_read_response, context))
    return context.case[name]


def _read_verdict(context: Context, alias: str) -> Any:
    if alias not in context.judges.named:
        raise KeyError(alias)
    verdicts = context.judges.verdicts
    if alias not in verdicts:
        raise Deferred(alias)
    if isinstance(verdicts[alias], EvaluationError):
        raise verdicts[alias]
    return verdicts[alias]


def _read_response(context: Context, name: str) -> Any:
    value = context.response[name]
    if value is None:
        raise NotReported(f"response.{name} is unknown for this provider")
    if name == "tool_calls":
        return [_guard_arguments(call) for call in value]
    return value


def _guard_arguments(call: dict[str, Any]) -> Mapping[str, Any]:
    """Unreadable arguments are an error to read. As a string, they would differ from every banned value."""
    if isinstance(call["arguments"], dict):
        return call

    def read(name: str) -> Any:
        if name == "arguments":
            message = f"the arguments of `{call['name']}` are not a JSON object: {quote(call['arguments'])}"
            raise EvaluationError(message, frozenset({"response"}))
        return call[name]

    return _LazyMapping(call, read)
