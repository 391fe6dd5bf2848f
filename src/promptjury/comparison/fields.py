"""Comparing the settings of two commits, and finding the fields of a case that they name."""

import re
from collections.abc import Iterable
from typing import Any

import msgspec

from promptjury.common.problems import Source
from promptjury.common.values import digest, same
from promptjury.model.suite import AssertionSpec, Prompt, Suite


def without_places(value: Any) -> Any:
    """A setting as plain data, without the files and lines where its parts were written."""
    if isinstance(value, Source):
        return None
    if isinstance(value, msgspec.Struct):
        return {name: without_places(getattr(value, name)) for name in value.__struct_fields__}
    if isinstance(value, dict):
        return {name: without_places(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_places(item) for item in value]
    return value


def prompt_content(prompt: Prompt) -> dict[str, Any]:
    """A prompt as plain data, without its models and without the names of its files."""
    content: dict[str, Any] = without_places(prompt)
    del content["models"]
    for part in content["parts"]:
        del part["name"]
    return content


def lost_assertions(old: Iterable[AssertionSpec], new: Iterable[AssertionSpec]) -> list[str]:
    """The names of the old assertions that no new one equals. A new label is no change."""
    kept = {identity_of(spec) for spec in new}
    lost = [spec.definition for spec in old if identity_of(spec) not in kept]
    return [definition.get("label") or definition["type"] for definition in lost]


def identity_of(spec: AssertionSpec) -> str:
    return digest(spec.definition | {"label": None})


def edited_keys(old: dict[str, Any], new: dict[str, Any]) -> set[str]:
    """The keys that were added, removed or given another value."""
    return {key for key in old.keys() | new.keys() if not same(old.get(key), new.get(key))}


class Mentions:
    """The names that some settings mention, in a template, in an expression or in any other way.

    This finds more names than are really read, but never fewer, and it needs no knowledge of each setting.
    """

    def __init__(self, *settings: Any) -> None:
        self._text = "\n".join(strings_in(settings))
        self._known: dict[str, bool] = {}

    def __contains__(self, name: object) -> bool:
        name = str(name)
        if name not in self._known:
            self._known[name] = bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._text))
        return self._known[name]


def strings_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, Source):
        return []
    if isinstance(value, AssertionSpec):  # Its own keys, such as `type`, name no field.
        return strings_in(list(value.definition.values()))
    if isinstance(value, msgspec.Struct):
        return strings_in(msgspec.structs.astuple(value))
    if isinstance(value, dict):
        return strings_in([*value, *value.values()])
    if isinstance(value, list | tuple):
        return [text for item in value for text in strings_in(item)]
    return []


def mentioned_by_grading(suite: Suite) -> Mentions:
    own_assertions = [case.assertions for case in suite.cases if case.assertions]
    settings = (suite.assertions, suite.judges, suite.transform, suite.classifier, suite.calibration, suite.gate)
    return Mentions(*settings, own_assertions)


def output_fields(suite: Suite) -> set[str]:
    """The fields from which a suite of stored outputs takes its output."""
    if suite.output is None:
        return set()
    mentions = Mentions(suite.output)
    return {name for case in suite.cases for name in case.fields if name in mentions}
