"""Running the user's own code on an attempt, for a `command` assertion or a transform."""

from typing import Any, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from promptjury.common.secrets import hide_secrets_in_error
from promptjury.common.settings import Settings
from promptjury.common.values import as_text, clip, quote
from promptjury.grading.context import Context, message_as_json
from promptjury.grading.errors import GradingError
from promptjury.grading.fields import Verbatim
from promptjury.model.code import UserCode
from promptjury.templating import BLANK

MESSAGE_CHARACTERS = 2000


class CodeKeys(Settings):
    """A command or a Python function."""

    model_config = ConfigDict(json_schema_extra={"oneOf": [{"required": ["command"]}, {"required": ["function"]}]})

    command: Verbatim[list[str] | None] = Field(None, min_length=1, description="The program and its arguments.")
    function: Verbatim[str | None] = Field(None, description="A Python function, as MODULE:NAME.")
    persistent: Verbatim[bool] = Field(False, description="The command stays alive, and answers line by line.")
    config: Any = Field(None, description="Any JSON value, which the code receives as `config`.")

    @field_validator("command", mode="before")
    @classmethod
    def _check_is_list(cls, command: Any) -> Any:
        if isinstance(command, str):
            raise ValueError(f"`command` must be a list, because no shell runs it. Write {as_text(command.split())}.")
        return command

    @model_validator(mode="after")
    def _check_one_kind_of_code(self) -> Self:
        if bool(self.command) == bool(self.function):
            raise ValueError("code is named by one of `command` and `function`. Give exactly one.")
        if self.function and ":" not in self.function:
            raise ValueError(f"`function` is {quote(self.function)}, which names no function. Write MODULE:NAME.")
        if any(BLANK.search(argument) for argument in self.command or ()):
            raise ValueError("`command` is not a template. The command reads the whole case on its standard input.")
        return self

    @property
    def code(self) -> UserCode:
        command = tuple(self.command) if self.command else None
        return UserCode(function=self.function, command=command, persistent=self.persistent)

    async def run(self, context: Context) -> Any:
        """Gives the attempt to the code, and returns its answer. Raises GradingError."""
        attempt = {
            "output": context.value if context.is_transformed else context.output,
            "case": {name: value for name, value in context.case.items() if name not in context.label_fields},
            "prompt": context.rendered_input,
            "messages": [message_as_json(message) for message in context.messages],
            "provider": context.provider,
            "response": context.response,
            "config": self.config,
        }
        answer = await context.judges.run_code(self.code, attempt)
        if isinstance(answer, dict) and answer.get("error"):
            message = hide_secrets_in_error(as_text(answer["error"]))
            raise GradingError(f"the code reported an error: {clip(message, MESSAGE_CHARACTERS)}")
        return answer
