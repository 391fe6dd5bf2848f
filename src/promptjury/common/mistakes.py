"""Reading data into Settings, with pydantic's errors reworded as mistakes that say how to mend them."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, get_args, get_origin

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

_FOUND: dict[type, str] = {dict: "a mapping", list: "a list", str: "text", type(None): "empty", bool: "true or false"}
_MAPPING = "a mapping", "Write `KEY: VALUE` lines under it, indented."
_COLLECTIONS = {"model_type": _MAPPING, "dict_type": _MAPPING, "list_type": ("a list", "Start each item with `- `.")}
_SHAPES = _COLLECTIONS | {"string_type": ("text", "Put text in quotes if it holds `: ` or starts with a symbol.")}
_PARAMETERS = {"temperature", "max_tokens", "top_p", "top_k", "seed", "stop", "reasoning_effort"}


class Mistake(NamedTuple):
    path: KeyPath
    message: str
    hint: str
    meant: str | None = None
    """The key that an unknown one most likely stands for."""


class Mistakes(Problem):
    def __init__(self, mistakes: list[Mistake]) -> None:
        super().__init__(mistakes[0].message, mistakes[0].hint)
        self.mistakes = mistakes


def read_settings(model: type[S], data: Any, spell: Spelling = lambda _, value: as_text(value)) -> S:
    """Validate `data`.

    A number or boolean where text belongs becomes the text that `spell` gives. A key that has nothing under it, where
    a list or mapping belongs, counts as absent.
    """
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        errors = failure.errors()
    mended = data
    for error in errors:
        path, value = _written(data, error["loc"])
        if error["type"] == "string_type" and isinstance(value, int | float):
            mended = changed(mended, path, spell(path, value))
        elif error["type"] in _COLLECTIONS and value is None and path and isinstance(path[-1], str):
            mended = changed(mended, path, MISSING)
    if mended is not data:
        return read_settings(model, mended, spell)
    mistakes = [_unknown(model, data, e["loc"]) if e["type"] == "extra_forbidden" else _reword(e) for e in errors]
    misspelt = {(*each.path[:-1], each.meant) for each in mistakes}  # these are also missing; say it once
    raise Mistakes([each for each in mistakes if each.path not in misspelt or each.meant])


def changed(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy with a value at the path, or with MISSING without that key."""
    if not path:
        return value
    copy = list(data) if isinstance(data, list | tuple) else dict(data)
    copy[path[0]] = changed(data[path[0]], path[1:], value)  # type: ignore[index]
    return {key: each for key, each in copy.items() if each is not MISSING} if isinstance(copy, dict) else copy


def _written(data: Any, path: KeyPath) -> tuple[KeyPath, Any]:
    """As much of the path as the data has, and what is there: a validator may have wrapped or unwrapped a value."""
    for depth, step in enumerate(path):
        if step not in (data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()):
            return path[:depth], data
        data = data[step]
    return path, data


def _reword(error: "ErrorDetails") -> Mistake:
    path, kind, value = error["loc"], error["type"], error["input"]
    key = next((step for step in reversed(path) if isinstance(step, str)), None)
    name = "this" if key is None else f"`{key}`" if path[-1] == key else f"an item of `{key}`"
    if kind == "missing":
        return Mistake(path, f"{name} is missing", "Add it.")
    if kind == "value_error":
        message, _, hint = str(error["ctx"]["error"]).partition(". ")
        return Mistake(path, message, hint)
    if kind in _SHAPES:
        shape, hint = _SHAPES[kind]
        return Mistake(path, f"{name} must be {shape}, but is {_FOUND.get(type(value), 'a number')}", hint)
    if kind == "too_short":
        return Mistake(path, f"{name} is empty", "Fill it in, or remove it.")
    if kind == "literal_error":
        hint = suggest(str(value), error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", "))
    else:
        rule = (
            error["msg"].partition(" should ")[2].partition(", unable")[0].replace("a valid boolean", "true or false")
        )
        hint = f"It must {rule}." if rule else error["msg"]
    return Mistake(path, f"{name} cannot be {quote(value, 40)}", hint)


def _unknown(model: type[Settings], data: Any, path: KeyPath) -> Mistake:
    written, given = str(path[-1]), _written(data, path[:-1])[1]
    key, message = to_snake(written), f"unknown key `{clip(written, 80)}`"
    known = _keys(_model_at(model, path[:-1]))
    free = [
        each for each in known if not (isinstance(given, dict) and given.keys() & {each, to_camel(each)} - {written})
    ]
    if key in known and key not in free:
        return Mistake(path, f"`{written}` is given twice, in two spellings", "Remove one.")
    if key in _PARAMETERS and "parameters" in known:
        return Mistake(path, message, "Put it under `parameters`.")
    homes = sorted((home for home, each in _nested(model) if key in _keys(each)), key=len)
    if near := get_close_matches(key, free, n=1, cutoff=0.85 if homes else 0.6):
        return Mistake(path, message, f"Did you mean `{near[0]}`?", near[0])
    if homes:
        place = f"under `{'.'.join(homes[0])}`" if homes[0] else "at the top level, unindented"
        return Mistake(path, message, f"It belongs {place}.", key)
    return Mistake(path, message, f"The keys here are {', '.join(f'`{each}`' for each in known)}.")


def _keys(model: type[Settings]) -> list[str]:
    fields = model.model_fields.items()
    return [alias if isinstance(alias := field.validation_alias, str) else name for name, field in fields]


def _models_in(annotation: Any) -> Iterator[type[Settings]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation
    for part in get_args(annotation):
        yield from _models_in(part)


def _nested(model: type[Settings], home: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], type[Settings]]]:
    """The model and those inside it, each with the keys that lead to it."""
    yield home, model
    for name, field in model.model_fields.items():
        for inner in _models_in(field.annotation) if name not in home else ():
            yield from _nested(inner, (*home, name, "NAME") if get_origin(field.annotation) is dict else (*home, name))


def _model_at(model: type[Settings], path: KeyPath) -> type[Settings]:
    """The model that the path leads to. Steps that name no field are list indexes and mapping keys."""
    in_mapping = False
    for step in path:
        field = None if in_mapping else model.model_fields.get(to_snake(str(step)))
        in_mapping = bool(field and get_origin(field.annotation) is dict)
        model = next(_models_in(field and field.annotation), model)
    return model
