"""The base of every model that users write by hand."""

from typing import Annotated, Any

from pydantic import AliasChoices, AliasGenerator, BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel


class Settings(BaseModel):
    """Takes keys in snake_case or camelCase, and refuses unknown ones."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        defer_build=True,  # a run pays only for the models that it uses
        alias_generator=AliasGenerator(validation_alias=lambda name: AliasChoices(name, to_camel(name))),
    )


def listed(value: Any) -> Any:
    """Let one value stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[list[str], BeforeValidator(listed, json_schema_input_type=str | list[str])]
"""One string, or a list of them."""

JsonObject = dict[str, Any]
