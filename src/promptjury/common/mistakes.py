"""Reads data into Settings, and rewords pydantic's errors so that each says how to fix it."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic.alias_generators import to_camel, to_snake

from promptjury.common.problems import Problem, suggest
from promptjury.common.settings import Settings
from promptjury.common.values import MISSING, as_text, clip, quote

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

S = TypeVar("S", bound=Settings)
KeyPath = tuple[str | int, ...]
Spelling = Callable[[KeyPath, Any], str]
"""Gives the characters with which the number or boolean at a path was typed."""

_NAMES_OF_TYPES: dict[type, str] = {
    dict: "a mapping",
    list: "a list",
    str: "text",
    bool: "true or false",
    type(None): "empty",
}
_MAPPING_ERRORS = ("model_type", "dict_type")
_COLLECTION_ERRORS = (*_MAPPING_ERRORS, "list_type")
_REQUIREMENTS = {
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "less than {lt:g}",
    "less_than_equal": "at most {le:g}",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "finite_number": "a finite number",
}
"""By the type of pydantic's error, what the value must be."""
_MODEL_PARAMETERS = {"temperature", "max_tokens", "top_p", "top_k", "seed", "stop", "reasoning_effort"}
_PROMPTFOO_KEYS = {"tests": "cases", "default_test": "assertions"}


class Mistake(NamedTuple):
    path: KeyPath
    message: str
    hint: str
    kind: Literal["unknown_key", "missing_key", "bad_value"] = "bad_value"
    meant: KeyPath | None = None
    """For an unknown key, the path of the key that the user most likely meant."""


class Mistakes(Problem):
    """Everything that is wrong with one piece of data."""

    def __init__(self, mistakes: list[Mistake]) -> None:
        super().__init__(mistakes[0].message, mistakes[0].hint)
        self.mistakes = mistakes


def read_settings(model: type[S], data: Any, spell: Spelling = lambda _, value: as_text(value)) -> S:
    """Validates `data`, or raises Mistakes.

    A number or a boolean where text belongs becomes the text that `spell` gives. A key with nothing under it, where a
    list or a mapping belongs, counts as absent. A validator raises ValueError with two parts: one sentence that says
    what is wrong, and then the remedy.
    """
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = failure.errors()
    tidied = _tidied(data, errors, spell)
    if tidied is not data:
        return read_settings(model, tidied, spell)
    mistakes = [_reword(model, data, error) for error in errors]
    # A required key that is misspelt is also missing. One message is enough.
    misspelt = {mistake.meant for mistake in mistakes}
    raise Mistakes([each for each in mistakes if each.kind != "missing_key" or each.path not in misspelt])


def changed(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy of the data with `value` at the path. MISSING removes the key."""
    if not path:
        return value
    key = path[0]
    copy: Any = list(data) if isinstance(data, list | tuple) else dict(data)
    if value is MISSING and len(path) == 1:
        copy.pop(key)
    else:
        copy[key] = changed(data[key], path[1:], value)
    return copy


def _tidied(data: Any, errors: "list[ErrorDetails]", spell: Spelling) -> Any:
    """The data without the errors that are only a matter of YAML's notation. With none, the same object."""
    tidied = data
    for error in errors:
        place = _locate(data, error["loc"])
        ends_in_a_key = bool(place.path) and isinstance(place.path[-1], str)
        if error["type"] == "string_type" and isinstance(place.value, int | float):
            tidied = changed(tidied, place.path, spell(place.path, place.value))
        elif error["type"] in _COLLECTION_ERRORS and place.value is None and ends_in_a_key:
            tidied = changed(tidied, place.path, MISSING)
    return tidied


class _Place(NamedTuple):
    path: KeyPath
    """As much of an error's location as the user wrote."""
    value: Any
    rest: KeyPath
    """The steps that the data does not have, such as a missing key."""


def _locate(data: Any, location: KeyPath) -> _Place:
    path: KeyPath = ()
    for depth, step in enumerate(location):
        if step == 0 and not isinstance(data, list):
            continue  # a validator has made a list of a lone value
        in_mapping = isinstance(data, dict) and step in data
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if not (in_mapping or in_list):
            return _Place(path, data, location[depth:])
        path = (*path, step)
        data = data[step]
    return _Place(path, data, ())


def _reword(model: type[Settings], data: Any, error: "ErrorDetails") -> Mistake:
    place = _locate(data, error["loc"])
    path = (*place.path, *place.rest)
    kind = error["type"]
    name = _name_of(path)
    if kind == "extra_forbidden":
        return _unknown_key(model, _locate(data, path[:-1]).value, path)
    if kind == "missing":
        return Mistake(path, f"{name} is missing", "Add it.", "missing_key")
    if kind == "value_error":
        message, _, hint = str(error["ctx"]["error"]).partition(". ")
        return Mistake(path, message, hint)
    if kind in ("too_short", "string_too_short"):
        return Mistake(path, f"{name} is empty", "Fill it in, or remove it.")
    if kind in (*_COLLECTION_ERRORS, "string_type"):
        wanted, hint = _wanted_type(kind, error["input"])
        found = _NAMES_OF_TYPES.get(type(error["input"]), "a number")
        return Mistake(path, f"{name} must be {wanted}, but is {found}", hint)
    return Mistake(path, f"{name} cannot be {quote(error['input'], 40)}", _requirement(error))


def _name_of(path: KeyPath) -> str:
    keys = [step for step in path if isinstance(step, str)]
    if not keys:
        return "this"
    return f"`{keys[-1]}`" if isinstance(path[-1], str) else f"an item of `{keys[-1]}`"


def _wanted_type(kind: str, value: Any) -> tuple[str, str]:
    """What the value must be, and how to write that."""
    if kind in _MAPPING_ERRORS:
        return "a mapping", "Write `KEY: VALUE` lines under it, indented."
    if kind == "list_type":
        return "a list", "Start each item with `- `."
    if value is None:
        return "text", "Write the text after the colon. Put it in quotes if it starts with `#`."
    if isinstance(value, list):
        return "text", "It takes one text, not several. If the brackets are part of the text, put it in quotes."
    return "text", "Put text in quotes if it holds `: ` or starts with a symbol."


def _requirement(error: "ErrorDetails") -> str:
    context = error.get("ctx", {})
    if error["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return suggest(str(error["input"]), choices) or f"It must be {context['expected']}."
    if error["type"] in _REQUIREMENTS:
        return f"It must be {_REQUIREMENTS[error['type']].format(**context)}."
    return f"{error['msg']}."


def _unknown_key(model: type[Settings], mapping: Any, path: KeyPath) -> Mistake:
    """`mapping` is the one that holds the key."""
    written = str(path[-1])
    key = to_snake(written)
    message = f"unknown key `{clip(written, 80)}`"
    known = _keys(_model_at(model, path[:-1]))
    others = mapping.keys() - {written} if isinstance(mapping, dict) else set()
    unused = [each for each in known if others.isdisjoint({each, to_camel(each)})]
    if key in known and key not in unused:
        return Mistake(path, f"`{written}` is given twice, in two spellings", "Remove one.", "unknown_key")
    if key in _MODEL_PARAMETERS and "parameters" in known:
        return Mistake(path, message, "Put it under `parameters`.", "unknown_key")
    if key in _PROMPTFOO_KEYS and "cases" in known:
        hint = "That is promptfoo's key. Write `cases` and `assertions`, or run `promptjury convert` on its config."
        return Mistake(path, message, hint, "unknown_key", (_PROMPTFOO_KEYS[key],))
    homes = [home for home, inner in _nested_models(model) if key in _keys(inner)]
    near = get_close_matches(key, unused, n=1, cutoff=0.85 if homes else 0.6)
    if near:
        return Mistake(path, message, f"Did you mean `{near[0]}`?", "unknown_key", (*path[:-1], near[0]))
    if homes:
        home = min(homes, key=len)
        place = f"under `{'.'.join(home)}`" if home else "at the top level, unindented"
        return Mistake(path, message, f"It belongs {place}.", "unknown_key", (*home, key))
    choices = ", ".join(f"`{each}`" for each in known)
    return Mistake(path, message, f"The keys here are {choices}.", "unknown_key")


def _keys(model: type[Settings]) -> list[str]:
    """The model's keys, as users write them."""
    keys = []
    for name, field in model.model_fields.items():
        keys.append(field.validation_alias if isinstance(field.validation_alias, str) else name)
    return keys


def _models_in(annotation: Any) -> Iterator[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for part in get_args(annotation):
        yield from _models_in(part)


def _nested_models(
    model: type[Settings], home: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], type[Settings]]]:
    """The model and those inside it, each with the keys that lead to it."""
    yield home, model
    for name, field in model.model_fields.items():
        if name in home:
            continue  # a model that contains itself
        steps = (name, "NAME") if get_origin(field.annotation) is dict else (name,)
        for inner in _models_in(field.annotation):
            yield from _nested_models(inner, (*home, *steps))


def _model_at(model: type[Settings], path: KeyPath) -> type[Settings]:
    """The model that the path leads to. A step that names no field is an index, or a name that the user chose."""
    names_follow = False
    for step in path:
        field = None if names_follow else model.model_fields.get(to_snake(str(step)))
        names_follow = field is not None and get_origin(field.annotation) is dict
        if field is not None:
            model = next(_models_in(field.annotation), model)
    return model
