"""The field types and checks that several parts of a manifest share."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from promptjury.common.settings import Settings, listed


def check_rate(rate: float) -> float:
    if not 0 <= rate <= 1:
        raise ValueError(f"a rate runs from 0 to 1, and cannot be {rate:g}. Write 0.9 for 90%.")
    return rate


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("this takes a number, not true or false. Write one, or remove the key.")
    return value


def _expander(model: type[Settings], key: str | None) -> Callable[[Any], Any]:
    def expand(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.startswith("@") and "ref" in model.model_fields:
            return {"ref": value}
        if key is None:
            raise ValueError(
                "a prompt that is only text must be a version's ref. "
                "Put the prompt's text under `template`, or its path under `file`."
            )
        return {key: value}

    return expand


def short_form(model: type[Settings], key: str | None) -> BeforeValidator:
    """Lets a text stand for a mapping with one key: `ref` if it is a version's ref, and otherwise `key`."""
    return BeforeValidator(_expander(model, key), json_schema_input_type=str | model | None)


def one_or_more(model: Any, key: str | None) -> BeforeValidator:
    """Lets one entry stand for a list of one. Each entry may be in its short form."""
    expand = _expander(model, key)

    def as_list(value: Any) -> Any:
        return None if value is None else [expand(entry) for entry in listed(value)]

    return BeforeValidator(as_list, json_schema_input_type=str | model | list[str | model] | None)


def not_a_list(remedy: str) -> BeforeValidator:
    """For a key that takes one value, where another key or form takes several."""

    def check(value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError(f"this key takes one value, but it has a list. {remedy}")
        return value

    return BeforeValidator(check)


def at_most_one(settings: Settings, *keys: str) -> None:
    given = [f"`{key}`" for key in keys if getattr(settings, key) is not None]
    if len(given) > 1:
        raise ValueError(f"{' and '.join(given)} cannot be used together. Keep one.")


def exactly_one(settings: Settings, *keys: str) -> None:
    at_most_one(settings, *keys)
    if all(getattr(settings, key) is None for key in keys):
        choices = " or ".join(f"`{key}`" for key in keys)
        raise ValueError(f"this needs {choices}. Add one.")


Number = Annotated[float, BeforeValidator(_refuse_boolean)]
Rate = Annotated[Number, AfterValidator(check_rate), Field(json_schema_extra={"minimum": 0, "maximum": 1})]
SchemaOrPath = Annotated[Any, Field(description="A JSON Schema, or the path of one.")]
