"""The keys that name the user's own code."""

import re
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from promptjury.common.settings import Settings
from promptjury.loading.manifest.fields import at_most_one
from promptjury.model.code import UserCode

_FUNCTION = re.compile(r".+:[A-Za-z_][\w.]*")


class CodeSpec(Settings):
    function: str | None = Field(None, description="A Python function, as MODULE:NAME.")
    command: list[str] | None = Field(None, min_length=1, description="A program and its arguments.")
    persistent: bool = Field(False, description="Start the command once, and send it one line of JSON for each call.")

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, function: str | None) -> str | None:
        if function is not None and not _FUNCTION.fullmatch(function):
            raise ValueError("`function` must name a module and a function in it. Write it like `shop.tools:refund`.")
        return function

    @field_validator("command", mode="before")
    @classmethod
    def _is_a_list(cls, command: Any) -> Any:
        if isinstance(command, str):
            raise ValueError("`command` must be a list, because no shell runs it. Write it like `[node, script.mjs]`.")
        return command

    @model_validator(mode="after")
    def _one_kind_of_code(self) -> Self:
        at_most_one(self, "function", "command")
        if self.persistent and self.command is None:
            raise ValueError("`persistent` only applies to a `command`. Remove it.")
        return self

    @property
    def code(self) -> UserCode | None:
        if self.command is not None:
            return UserCode(command=tuple(self.command), persistent=self.persistent)
        if self.function is not None:
            return UserCode(function=self.function)
        return None
