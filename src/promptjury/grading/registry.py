"""Assertion types by name. Built-in and custom ones register the same way."""

from collections.abc import Callable
from typing import Any, TypeVar

from promptjury.common.problems import Problem, suggest
from promptjury.grading.metric import Metric

M = TypeVar("M", bound=type[Metric])

METRICS: dict[str, type[Metric]] = {}


def metric(name: str) -> Callable[[M], M]:
    """Register a Metric subclass as the assertion type `name`."""

    def register(cls: M) -> M:
        cls.type = name
        METRICS[name] = cls
        return cls

    return register


def get_metric(name: str) -> type[Metric]:
    """The class that implements an assertion type."""
    if name not in METRICS:
        raise Problem(f"unknown assertion type `{name}`", suggest(name, METRICS))
    return METRICS[name]


def metric_schemas() -> dict[str, dict[str, Any]]:
    """The JSON Schema of each type's keys."""
    return {name: cls.model_json_schema() for name, cls in sorted(METRICS.items())}
