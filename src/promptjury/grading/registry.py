"""Assertion types by name. Built-in and custom ones register in the same way."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import TypeVar

from promptjury.common.problems import Problem, suggest
from promptjury.grading.equivalents import promptfoo_equivalent
from promptjury.grading.metric import Metric

M = TypeVar("M", bound=type[Metric])

_PACKAGE = "promptjury.grading.metrics"
_BUILT_IN_MODULES = {
    "command": "command",
    "contains": "contains",
    "not_contains": "contains",
    "starts_with": "contains",
    "contains_any": "contains",
    "contains_all": "contains",
    "exact_match": "exact_match",
    "expression": "expression",
    "score": "expression",
    "group": "group",
    "json_deep_compare": "json_deep_compare",
    "json_field": "json_field",
    "is_json": "json_shape",
    "contains_json": "json_shape",
    "schema": "json_shape",
    "regex": "pattern",
    "retrieval": "retrieval",
    "rubric_judge": "rubric_judge",
    "similar": "similar",
    "tool_call": "tool_call",
    "trajectory": "trajectory",
}


class _Registry(Mapping[str, type[Metric]]):
    """A built-in type is imported when it is first looked up, so that a run starts without those it does not use."""

    def __init__(self) -> None:
        self._classes: dict[str, type[Metric]] = {}

    def add(self, name: str, metric_class: type[Metric]) -> None:
        """A plugin's type takes the place of a built-in one of the same name, whichever is imported first."""
        if name not in self._classes or not _is_built_in(metric_class):
            self._classes[name] = metric_class

    def from_plugins(self) -> dict[str, type[Metric]]:
        """The types that are not built in. Unlike going through all of the types, this imports nothing."""
        return {name: each for name, each in self._classes.items() if not _is_built_in(each)}

    def __getitem__(self, name: str) -> type[Metric]:
        if name not in self._classes:
            import_module(f"{_PACKAGE}.{_BUILT_IN_MODULES[name]}")
        return self._classes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_BUILT_IN_MODULES | self._classes)

    def __len__(self) -> int:
        return len(_BUILT_IN_MODULES | self._classes)


METRICS = _Registry()


def _is_built_in(metric_class: type[Metric]) -> bool:
    return metric_class.__module__.startswith(_PACKAGE)


def metric(name: str, *, quick: bool = False) -> Callable[[M], M]:
    """Registers a Metric subclass as the assertion type `name`.

    Its `grade` runs in another thread, so that it cannot hold up model calls. A `quick` one is spared that cost.
    """

    def register(metric_class: M) -> M:
        metric_class.type = name
        metric_class.quick = quick
        METRICS.add(name, metric_class)
        return metric_class

    return register


def get_metric(name: str) -> type[Metric]:
    """The class that implements an assertion type."""
    if name not in METRICS:
        raise Problem(f"unknown assertion type `{name}`", promptfoo_equivalent(name) or _suggest_type(name))
    return METRICS[name]


def _suggest_type(name: str) -> str:
    """The nearest name must not drop a `not`, which would turn the check around."""
    words = name.replace("-", "_").removeprefix("not_")
    if words != name.replace("-", "_") and words in METRICS:
        return f"Write `type: {words}` with `negate: true`."
    return suggest(name, METRICS)
