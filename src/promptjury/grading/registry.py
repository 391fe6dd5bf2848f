"""Assertion types by name. Built-in and custom ones register in the same way."""

from collections.abc import Callable
from typing import Any, TypeVar

from promptjury.common.problems import Problem, suggest
from promptjury.grading.equivalents import promptfoo_equivalent
from promptjury.grading.metric import Metric

M = TypeVar("M", bound=type[Metric])

METRICS: dict[str, type[Metric]] = {}


def metric(name: str, *, quick: bool = False) -> Callable[[M], M]:
    """Registers a Metric subclass as the assertion type `name`.

    Its `grade` runs in another thread, so that it cannot hold up model calls. A `quick` one is spared that cost.
    """

    def register(metric_class: M) -> M:
        metric_class.type = name
        metric_class.quick = quick
        METRICS[name] = metric_class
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


def metric_schemas() -> dict[str, dict[str, Any]]:
    """The JSON Schema of each type's keys."""
    return {name: metric_class.model_json_schema() for name, metric_class in sorted(METRICS.items())}
