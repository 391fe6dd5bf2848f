"""The field types and checks that several parts of a manifest share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from promptjury.common.settings import Settings


def check_rate(rate: float) -> float:
    if not 0 <= rate <= 1:
        raise ValueError(f"a rate runs from 0 to 1, and cannot be {rate:g}. Write 0.9 for 90%.")
    return rate


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("this takes a number, not true or false. Write one, or remove the key.")
    return value


def short_form(model: type[Settings], file_key: str | None) -> BeforeValidator:
    """Let a ref, or a path where there is a key for one, stand for a mapping with that one key."""

    def expand(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.startswith("@") and "ref" in model.model_fields:
            return {"ref": value}
        if not file_key:
            raise ValueError("a bare `prompt` is a version's ref. Put text under `template`, or a path under `file`.")
        return {file_key: value}

    return BeforeValidator(expand, json_schema_input_type=str | model | None)


def check_key_count(settings: Settings, counts: tuple[int, ...], *keys: str) -> None:
    given = [key for key in keys if getattr(settings, key) is not None]
    if len(given) not in counts:
        listed = ", ".join(f"`{key}`" for key in (given or keys))
        raise ValueError(
            f"{listed} cannot stand together. Keep one." if given else f"this needs one of {listed}. Add one."
        )


def at_most_one(settings: Settings, *keys: str) -> None:
    given = [f"`{key}`" for key in keys if getattr(settings, key) is not None]
    if len(given) > 1:
        raise ValueError(f"{' and '.join(given)} cannot be used together. Keep one.")


def exactly_one(settings: Settings, *keys: str) -> None:
    at_most_one(settings, *keys)
    if all(getattr(settings, key) is None for key in keys):
        choices = " or ".join(f"`{key}`" for key in keys)
        raise ValueError(f"this needs {choices}. Add one.")


Number = Annotated[float, BeforeValidator(_not_boolean)]
Rate = Annotated[Number, AfterValidator(check_rate), Field(json_schema_extra={"minimum": 0, "maximum": 1})]
SchemaOrPath = Annotated[Any, Field(description="A JSON Schema, or the path of one.")]
