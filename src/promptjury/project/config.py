"""The keys of promptjury.yaml."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from promptjury.common.settings import Names, Settings
from promptjury.providers import ProviderConfig

SchemaVersion = Annotated[Literal[1], Field(description="The version of this format.")]


class Defaults(Settings):
    model: Names | None = Field(None, description="For a suite that names no model.")
    judge: str | None = Field(None, description="For a judge that names no model.")


class ProjectConfig(Settings):
    """promptjury.yaml."""

    schema_version: SchemaVersion = 1
    workspace: str | None = Field(None, description="The first part of every ref.")
    defaults: Defaults = Field(
        default_factory=lambda: Defaults.model_construct(), description="Models to fall back on."
    )
    providers: dict[str, ProviderConfig] = Field({}, description="Services and applications, by name.")
    replay: str | None = Field(None, description="A recording that answers every call in place of the providers.")
    link: Names = Field([], description="Untracked paths that the base's tools and prompt builders need.")
    plugins: Names = Field([], description="Modules or .py files that register metrics and reporters.")

    @field_validator("workspace")
    @classmethod
    def _fits_a_ref(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[^/@\s]+", name):
            raise ValueError(
                "a workspace's name cannot contain @, a slash or a space. Write it like `workspace: acme`."
            )
        return name
