"""The types of an assertion's keys. A key is a template over the case unless its type says something else."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from promptjury.cel.json_text import read_json
from promptjury.common.settings import JsonObject

T = TypeVar("T")
ResultType = Literal["boolean", "number"]


@dataclass(frozen=True)
class KeyRole:
    """Marks a key that is not a template."""


@dataclass(frozen=True)
class ExpressionRole(KeyRole):
    """Marks a key that holds CEL."""

    gives: ResultType | None = None


@dataclass(frozen=True)
class ModelRole(KeyRole):
    """Marks a key that names a model which the assertion calls."""

    calls: int
    """How many calls one attempt makes."""
    has_default: bool
    """Whether the default judge is called where the key is left out."""


@dataclass(frozen=True)
class MembersRole(KeyRole):
    """Marks a key that holds a list of further assertions."""


@cache
def key_roles(metric_class: type[BaseModel]) -> dict[str, KeyRole | None]:
    """The role of each key. It is None for a template."""
    roles = {}
    for name, field in metric_class.model_fields.items():
        roles[name] = next(_roles_in((*field.metadata, field.annotation)), None)
    return roles


def _roles_in(parts: tuple[Any, ...]) -> Iterator[KeyRole]:
    for part in parts:
        if isinstance(part, KeyRole):
            yield part
        else:
            yield from _roles_in(get_args(part))


def check_score_bound(bound: float) -> float:
    if 0 < bound <= 1:
        raise ValueError(
            f"scores run from 0 to 100, so almost any score meets a bound of {bound:g}. Write {bound * 100:g}."
        )
    return bound


def check_not_empty(text: str) -> str:
    if not text:
        raise ValueError("the value is empty, so this check says nothing about the output. Give it some text.")
    return text


def check_not_json_text(value: Any) -> Any:
    """A table's cell is text until its column has a type, and would then be compared as text."""
    if not isinstance(value, str):
        return value
    try:
        parsed = read_json(value)
    except ValueError:
        return value
    if parsed and isinstance(parsed, list | dict):
        raise ValueError(
            "this is a string that holds JSON. If it comes from a table, give its column a type in `dataset.schema`."
        )
    return value


def check_turn(turn: Any) -> Any:
    is_number = type(turn) is int and turn >= 1
    if not is_number and turn not in ("last", "all", None):
        raise ValueError("`turn` names no turn. Write its number, counted from 1, or `last` or `all`.")
    return turn


def _check_not_list(value: Any) -> Any:
    if isinstance(value, list):
        raise ValueError(
            "`value` is a list, but this type takes one text. For a list, use `contains_all` or `contains_any`. "
            "To ban every text in it, use `contains_any` with `negate: true`."
        )
    return value


Verbatim = Annotated[T, KeyRole()]
"""A value that is taken as it is written, with no template filled in."""

Cel = Annotated[str, ExpressionRole()]
Condition = Annotated[str, ExpressionRole("boolean")]
NumericCel = Annotated[str, ExpressionRole("number")]

JudgeModel = Annotated[str | None, ModelRole(calls=1, has_default=True)]
"""A model that the metric asks once for each attempt. By default it is `defaults.judge`."""

EmbeddingModel = Annotated[str | None, ModelRole(calls=2, has_default=False)]
Members = Annotated[list[JsonObject], MembersRole()]

TurnChoice = Annotated[int, Field(ge=1)] | Literal["last", "all"]

ScoreBound = Annotated[float, Field(ge=0, le=100), AfterValidator(check_score_bound)]
Text = Annotated[str, AfterValidator(check_not_empty)]
SearchText = Annotated[Text, BeforeValidator(_check_not_list)]
