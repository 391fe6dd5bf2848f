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


Names = Annotated[list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
"""One string, or a list of them."""

JsonObject = dict[str, Any]
