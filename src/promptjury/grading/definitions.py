"""What an assertion's definition holds and needs, read from the types of its metric's fields.

These work on a definition as it was written, before its templates are filled in, and look into a group's members.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from inspect import get_annotations
from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from promptjury.cel import ExpressionError, compile_expression
from promptjury.common.mistakes import KeyPath, read_settings
from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.grading.code import CodeKeys
from promptjury.grading.fields import ExpressionRole, MembersRole, ModelRole, ResultType, key_roles
from promptjury.grading.metric import CommonKeys, Metric
from promptjury.grading.registry import get_metric
from promptjury.model.code import UserCode
from promptjury.model.suite import AssertionSpec, Case, Suite
from promptjury.targets.factory import most_turns


class Key(NamedTuple):
    path: KeyPath
    value: Any


class ExpressionKey(NamedTuple):
    path: KeyPath
    text: str
    gives: ResultType | None
    transformed: bool
    """An assertion's `transform` comes first, so `output` is no longer what the model wrote."""


class ModelKey(NamedTuple):
    path: KeyPath
    model: str | None
    """None stands for the default judge."""
    calls: int


class _Found(NamedTuple):
    """An assertion, or one inside a group."""

    path: KeyPath
    metric_class: type[Metric]
    keys: dict[str, Key]
    """By the name of the field, however the key is spelt."""
    in_transformed_group: bool


def type_of(definition: Any) -> str:
    """`type` and `kind` are two spellings of one key."""
    names = []
    if isinstance(definition, dict):
        names = [definition[key] for key in ("type", "kind") if key in definition]
    if len(names) != 1 or not isinstance(names[0], str):
        raise Problem("an assertion needs one `type` or `kind`", "Write it like {type: contains, value: Mars}.")
    return names[0]


def field_name(key: str, fields: Collection[str]) -> str:
    """The field that a key stands for, as keys may be written in camelCase."""
    if key in fields or str(key).islower():
        return key
    return to_snake(str(key))


@cache
def redefined_keys(metric_class: type[Metric]) -> frozenset[str]:
    """A plugin may have a field of its own called `weight`, `turn` or `transform`. That key is then the plugin's."""
    classes = [each for each in metric_class.__mro__ if each is not CommonKeys]
    declared = {name for each in classes for name in get_annotations(each)}
    return frozenset(declared & {"weight", "turn", "transform"})


@cache
def template_keys(metric_class: type[Metric]) -> frozenset[str]:
    return frozenset(name for name, role in key_roles(metric_class).items() if role is None)


def templates_in(definition: JsonObject) -> list[Key]:
    """The keys whose strings are templates in a suite's own assertions."""
    templates = []
    for found in _walk(definition):
        names = template_keys(found.metric_class)
        templates += [key for name, key in found.keys.items() if name in names]
    return templates


def expressions_in(definition: JsonObject) -> list[ExpressionKey]:
    expressions = []
    for found in _walk(definition):
        roles = key_roles(found.metric_class)
        for name, key in found.keys.items():
            role = roles.get(name)
            if isinstance(role, ExpressionRole) and isinstance(key.value, str):
                follows_own_transform = name != "transform" and "transform" in found.keys
                transformed = found.in_transformed_group or follows_own_transform
                expressions.append(ExpressionKey(key.path, key.value, role.gives, transformed))
    return expressions


def models_in(definition: JsonObject) -> list[ModelKey]:
    """The models that its keys name. The suite's named judges are not among them."""
    models = []
    for found in _walk(definition):
        for name, role in key_roles(found.metric_class).items():
            key = found.keys.get(name, Key((*found.path, name), None))
            if isinstance(role, ModelRole) and (key.value or role.has_default):
                models.append(ModelKey(key.path, key.value or None, role.calls))
    return models


def code_in(definition: JsonObject) -> list[UserCode]:
    """The commands and functions that it runs, as checks or as transforms."""
    written = []
    for found in _walk(definition):
        values = {name: key.value for name, key in found.keys.items()}
        if issubclass(found.metric_class, CodeKeys):
            written.append({name: value for name, value in values.items() if name in CodeKeys.model_fields})
        if isinstance(values.get("transform"), dict) and "transform" not in redefined_keys(found.metric_class):
            written.append(values["transform"])
    return [read_settings(CodeKeys, keys).code for keys in written]


def runs_code(definition: JsonObject) -> bool:
    return bool(code_in(definition))


def judges_read(definition: JsonObject, aliases: Iterable[str]) -> set[str]:
    """Those of the suite's named judges that its expressions may read."""
    known = set(aliases)
    read: set[str] = set()
    for path in paths_read(key.text for key in expressions_in(definition)):
        if path == ("judge",):
            return known
        if path[0] == "judge":
            read.add(path[1])
    return read & known


def paths_read(expressions: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """The chains of names that the expressions read, such as ("case", "expected")."""
    for text in expressions:
        try:
            yield from compile_expression(text).paths
        except ExpressionError:  # validation reports it, with its place
            continue


def models_needed(suite: Suite, case: Case | None = None) -> list[str]:
    """The model of each call that grading one attempt may make, at this case or at any of the suite's."""
    specs: list[AssertionSpec] = list(suite.assertions)
    for each in [case] if case else suite.cases:
        specs += each.assertions
    models = []
    aliases: set[str] = set()
    for spec in specs:
        times = _times_graded(spec.definition, suite, case)
        for key in models_in(spec.definition):
            model = key.model or suite.default_judge
            if model:
                models += [model] * key.calls * times
        if suite.judges:
            aliases |= judges_read(spec.definition, suite.judges)
    for alias in sorted(aliases):
        models += suite.judges[alias].models[:1]
    return models


def _times_graded(definition: JsonObject, suite: Suite, case: Case | None) -> int:
    turns = [found.keys["turn"].value for found in _walk(definition) if "turn" in found.keys]
    if case is None or "all" not in turns:
        return 1
    try:
        return most_turns(suite, case)
    except Problem:  # such a case is not graded
        return 1


def _walk(definition: JsonObject, path: KeyPath = (), in_transformed_group: bool = False) -> Iterator[_Found]:
    metric_class = get_metric(type_of(definition))
    keys = {}
    for written, value in definition.items():
        if value is not None:
            keys[field_name(written, key_roles(metric_class))] = Key((*path, written), value)
    yield _Found(path, metric_class, keys, in_transformed_group)
    transformed = in_transformed_group or "transform" in keys
    for name, key in keys.items():
        if isinstance(key_roles(metric_class).get(name), MembersRole):
            for index, member in enumerate(key.value):
                yield from _walk(member, (*key.path, index), transformed)
