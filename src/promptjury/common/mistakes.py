"""Reading data into Settings, with pydantic's errors reworded as mistakes that say how to mend them."""

from collections.abc import Callable
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args

from pydantic import ValidationError
from pydantic.alias_generators import to_snake

from promptjury.common.problems import Problem, suggest
from promptjury.common.settings import Settings
from promptjury.common.values import as_text, quote

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

S = TypeVar("S", bound=Settings)
KeyPath = tuple[str | int, ...]
Spelling = Callable[[KeyPath, Any], str]

_FOUND: dict[type, str] = {dict: "a mapping", list: "a list", str: "text", type(None): "empty", bool: "true or false"}
_SHAPES = {
    "model_type": "a mapping of keys to values",
    "dict_type": "a mapping of keys to values",
    "list_type": "a list",
    "string_type": "text",
}


class Mistake(NamedTuple):
    path: KeyPath
    message: str
    hint: str


class Mistakes(Problem):
    def __init__(self, mistakes: list[Mistake]) -> None:
        super().__init__(mistakes[0].message, mistakes[0].hint)
        self.mistakes = mistakes


def read_settings(model: type[S], data: Any, spell: Spelling = lambda _, value: as_text(value)) -> S:
    """Validate `data`. A number or boolean where text belongs becomes the text that `spell` gives."""
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = failure.errors()
    if bare := [e for e in errors if e["type"] == "string_type" and isinstance(e["input"], int | float)]:
        data = deepcopy(data)
        for error in bare:
            path = _written_path(data, error["loc"])
            parent: Any = reduce(getitem, path[:-1], data)
            parent[path[-1]] = spell(path, error["input"])
        return read_settings(model, data, spell)
    # A misspelt key is also a missing one; say it once.
    misspelt = {_reword(model, e).hint for e in errors if e["type"] == "extra_forbidden"}
    errors = [e for e in errors if e["type"] != "missing" or f"Did you mean `{e['loc'][-1]}`?" not in misspelt]
    raise Mistakes([_reword(model, error) for error in errors])


def _written_path(data: Any, path: KeyPath) -> KeyPath:
    """The path less any step into a list that a validator wrapped around a lone value."""
    for depth, step in enumerate(path):
        if not isinstance(data, dict | list):
            return path[:depth]
        data = data[step]  # type: ignore[index]
    return path


def _reword(model: type[Settings], error: "ErrorDetails") -> Mistake:
    path, kind, value = error["loc"], error["type"], error["input"]
    key = next((step for step in reversed(path) if isinstance(step, str)), None)
    name = "this" if key is None else f"`{key}`" if path[-1] == key else f"an item of `{key}`"
    if kind == "extra_forbidden":
        fields = _model_at(model, path[:-1]).model_fields
        known = [alias if isinstance(alias := field.validation_alias, str) else each for each, field in fields.items()]
        if to_snake(str(key)) in known and str(key)[:1].islower():
            return Mistake(path, f"{name} is given twice, in two spellings", "Remove one.")
        return Mistake(path, f"unknown key {name}", suggest(to_snake(str(key)), known))
    if kind == "missing":
        return Mistake(path, f"{name} is missing", "Add it.")
    if kind == "value_error":
        message, _, hint = str(error["ctx"]["error"]).partition(". ")
        return Mistake(path, message, hint)
    if kind == "literal_error":
        options = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return Mistake(path, f"{name} cannot be {quote(value, 40)}", suggest(str(value), options))
    if kind in _SHAPES:
        braces = kind == "string_type" and isinstance(value, dict)
        found = _FOUND.get(type(value), "a number")
        hint = "Put text that starts with a brace in quotes." if braces else "Check its value and its indentation."
        return Mistake(path, f"{name} must be {_SHAPES[kind]}, but is {found}", hint)
    rule = error["msg"].partition(" should ")[2].partition(", unable")[0].removesuffix(" after validation, not 0")
    return Mistake(path, f"{name} cannot be {quote(value, 40)}", f"It must {rule}." if rule else error["msg"])


def _model_at(model: type[Settings], path: KeyPath) -> type[Settings]:
    """The model that the path leads to. Steps that name no field are list indexes and mapping keys."""
    in_mapping = False
    for step in path:
        field = None if in_mapping else model.model_fields.get(to_snake(str(step)))
        in_mapping = bool(field and getattr(field.annotation, "__origin__", None) is dict)
        pending = [field.annotation] if field else []
        while pending:
            if isinstance(part := pending.pop(), type) and issubclass(part, Settings):
                model = part
            pending.extend(get_args(part))
    return model
