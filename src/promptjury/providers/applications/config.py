"""The keys of an entry under `providers:` that describes an application."""

import os
import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from promptjury.common.settings import Names, Settings, listed

NO_BASELINE = "none"
"""The value of `baseline` that turns the comparison off."""

_SHARED_KEYS = {"output_path", "metadata_path", "baseline", "cwd", "setup", "link", "python", "sources"}

APPLICATION_KEYS = {
    "command": _SHARED_KEYS | {"command", "persistent"},
    "python": _SHARED_KEYS | {"function"},
    "http": _SHARED_KEYS | {"url", "method", "body", "headers", "api_key_env", "start", "ready", "stream"},
}
"""The keys that each type of application takes, beside those that every provider takes."""

REQUIRED_APPLICATION_KEYS = {
    "command": ("command", "[python, app/answer.py]"),
    "python": ("function", '"app.rag:answer"'),
    "http": ("url", "http://127.0.0.1:8000/ask"),
}
"""The key that each type needs, and an example of its value."""

PORT = re.compile(r"\{\{\s*port\s*\}\}")
"""Stands for the port of a server that promptjury starts."""

_INSTALLS_PROJECT = re.compile(r"\bpip3? install\b[^&;|]* \.(\[[\w,-]+\])?( |$)")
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
    sources: Names = Field(default=[])
    start: CommandLine | None = None
    ready: str | None = None
    stream: StreamSettings | None = None
    url: str | None = None
    method: Literal["GET", "POST", "PUT", "PATCH"] = "POST"
    body: Any = None
    output_path: str | None = None
    metadata_path: str | None = None
    baseline: str | None = None

    @property
    def runs_code(self) -> bool:
        """Whether promptjury runs the application itself, and so can run the base's code too."""
        return bool(self.function or self.command or self.start)

    @model_validator(mode="after")
    def _server_keys_agree(self) -> Self:
        if self.start and not PORT.search(self.url or "{{port}}"):
            raise ValueError(
                "with `start`, each side gets a server on a port of its own. "
                'Put {{port}} in `url`, as in "http://127.0.0.1:{{port}}/ask"'
            )
        if self.url and not self.start:
            if re.match(rf"\w+://[^/]*:{PORT.pattern}", self.url):
                raise ValueError("{{port}} is the port of a server that promptjury starts. Add `start`")
            for key in ("ready", "cwd", "python", "link", "sources"):
                if getattr(self, key):
                    raise ValueError(f"`{key}` is for a server that promptjury starts. Add `start`, or remove `{key}`")
        return self

    @field_validator("cwd", "link", "sources")
    @classmethod
    def _relative_paths(cls, value: Any, info: ValidationInfo) -> Any:
        for path in listed(value or []):
            if os.path.isabs(path):  # noqa: PTH117
                raise ValueError(f"`{info.field_name}` takes paths from the project's root, not absolute ones")
        return value

    @field_validator("setup")
    @classmethod
    def _keeps_the_environment(cls, command: list[str] | None) -> list[str] | None:
        line = " ".join(command or [])
        if _INSTALLS_PROJECT.search(line) and "venv" not in re.split(r"[\s;&]+", line):
            raise ValueError(
                "`setup` also runs for the base, where this would install the base's code into your own environment. "
                "Install the project before you run promptjury"
            )
        return command

    @field_validator("command", "setup", "start", mode="before", json_schema_input_type=list[str | float] | str | None)
    @classmethod
    def _split_command(cls, command: Any, info: ValidationInfo) -> Any:
        if not isinstance(command, str):
            return command
        try:
            words = shlex.split(command)
        except ValueError:
            raise ValueError(
                f"`{info.field_name}` has an unclosed quote or escape. Write it as a list of words"
            ) from None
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
