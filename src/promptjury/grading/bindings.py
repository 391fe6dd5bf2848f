"""The names that expressions and templates read. A bare name that is no binding is the case's field."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from promptjury.cel import Deferred, EvaluationError
from promptjury.grading.context import Context
from promptjury.grading.errors import BadAnswer
from promptjury.targets.bindings import case_bindings

ANSWER = frozenset({"output", "response"})
"""The bindings that come from the candidate."""


class NotReported(EvaluationError):
    """The provider did not report a figure that the expression reads."""


class _Lazy(Mapping[str, Any]):
    def __init__(self, names: Iterable[str], read: Callable[[str], Any]) -> None:
        self._names, self._read = names, read

    def __getitem__(self, name: str) -> Any:
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(list(self._names))


def attempt_bindings(context: Context) -> Mapping[str, Any]:
    """Reading a judge that has not run raises Deferred, so only those that evaluation reaches are called."""

    aliases = context.panel.aliases if context.panel else ()

    def judge(alias: str) -> Any:
        if alias not in context.verdicts:
            raise Deferred(alias) if alias in aliases else KeyError(alias)
        if isinstance(verdict := context.verdicts[alias], EvaluationError):
            raise verdict
        return verdict

    def figure(name: str) -> Any:
        if (value := context.response[name]) is None:
            raise NotReported(f"response.{name} is unknown for this provider")
        return value

    def read(name: str) -> Any:
        match name:
            case "output":
                try:
                    return context.value
                except BadAnswer as error:
                    raise EvaluationError(str(error), frozenset({"output"})) from None
            case "case":
                return context.variables
            case "input":
                return context.inputs
            case "judge":
                return _Lazy(aliases, judge)
            case "response":
                return _Lazy(context.response, figure)
        return context.variables[name]

    return _Lazy({*context.variables, *ANSWER, "case", "input", "judge"}, read)


def template_values(context: Context, names: Iterable[str]) -> dict[str, Any]:
    """What a template over the case, `output` and `response` reads. Raises BadAnswer if it reads unparsable output."""
    values = case_bindings(context.variables)
    if "output" in names:
        values["output"] = context.value
    if "response" in names:
        values["response"] = context.response
    return values
