"""The keys of an entry under `providers:` that describes an application."""

import re
import shlex
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from promptjury.common.settings import Names, Settings

NO_BASELINE = "none"
"""The value of `baseline` that turns the comparison off."""

_SHARED_KEYS = {"output_path", "metadata_path", "baseline", "cwd", "setup", "link"}

APPLICATION_KEYS = {
    "command": _SHARED_KEYS | {"command", "persistent"},
    "python": _SHARED_KEYS | {"function", "python"},
    "http": _SHARED_KEYS | {"url", "method", "body", "headers", "api_key_env", "start", "ready", "stream"},
}
"""The keys that each type of application takes, beside those that every provider takes."""

REQUIRED_APPLICATION_KEYS = {
    "command": ("command", "[python, app/answer.py]"),
    "python": ("function", '"app.rag:answer"'),
    "http": ("url", "http://127.0.0.1:8000/ask"),
}
"""The key that each type needs, and an example of its value."""

_SHELL_OPERATORS = {"|", "||", "&&", ";", ">", ">>", "<"}


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Word = Annotated[str, BeforeValidator(_number_as_text)]
"""Text, which YAML reads as a number if it looks like one."""

CommandLine = Annotated[list[Word], Field(min_length=1)]


class StreamSettings(Settings):
    """How to join an answer that arrives as server-sent events or JSON lines."""

    text_path: str | None = None


class ApplicationSettings(Settings):
    """The fields that `ProviderConfig` has for applications."""

    command: CommandLine | None = None
    persistent: bool = False
    function: str | None = None
    python: str | None = None
    cwd: str | None = None
    setup: CommandLine | None = None
    link: Names = Field(default=[])
    start: CommandLine | None = None
    ready: str | None = None
    stream: StreamSettings | None = None
    url: str | None = None
    method: Literal["GET", "POST", "PUT", "PATCH"] = "POST"
    body: Any = None
    output_path: str | None = None
    metadata_path: str | None = None
    baseline: str | None = None

    @field_validator("command", "setup", "start", mode="before", json_schema_input_type=list[str | float] | str | None)
    @classmethod
    def _split_command(cls, command: Any, info: ValidationInfo) -> Any:
        if not isinstance(command, str):
            return command
        try:
            words = shlex.split(command)
        except ValueError:
            raise ValueError(f"`{info.field_name}` has an unclosed quote or escape. Write it as a list of words") from None
        if _SHELL_OPERATORS.intersection(words):
            raise ValueError(f"`{info.field_name}` is not run by a shell. Write it as [sh, -c, '...']")
        return words

    @field_validator("stream", mode="before", json_schema_input_type=StreamSettings | bool | None)
    @classmethod
    def _stream_as_a_switch(cls, stream: Any) -> Any:
        if isinstance(stream, bool):
            return {} if stream else None
        return stream

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[\w-]+(\.[\w-]+)*:\w+(\.\w+)*", name):
            raise ValueError('`function` is MODULE:NAME, such as "app.rag:answer" for `answer` in app/rag.py')
        return name

    @field_validator("method", mode="before")
    @classmethod
    def _upper_case(cls, method: Any) -> Any:
        return method.upper() if isinstance(method, str) else method
