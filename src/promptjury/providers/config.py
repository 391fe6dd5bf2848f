"""One entry of `providers:` in promptjury.yaml."""

import re
import shlex
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from promptjury.common.problems import suggest
from promptjury.common.settings import Settings
from promptjury.providers.hosts import ALIASES, HOSTS

_ANY_TYPE = {"type", "concurrency", "pricing", "timeout", "max_retries", "cache"}
_MODEL_KEYS = {"model", "base_url", "api_key_env", "headers"}
_APPLICATION_KEYS = {
    "command": {"command"},
    "python": {"function"},
    "http": {"url", "method", "body", "headers", "api_key_env"},
}
_ANY_APPLICATION = {"output_path", "metadata_path", "baseline"}
_REQUIRED = {
    "openai-compatible": ("base_url", "http://127.0.0.1:8000/v1"),
    "command": ("command", "[python, app/answer.py]"),
    "python": ("function", '"app.rag:answer"'),
    "http": ("url", "http://127.0.0.1:8000/ask"),
}
TYPES = (*HOSTS, *ALIASES, *_APPLICATION_KEYS)


def _number_as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


Word = Annotated[str, BeforeValidator(_number_as_text)]
Price = Annotated[Decimal, Field(ge=0, le=1_000_000)]


class Pricing(Settings):
    """US dollars for a million tokens. Cached and cache-write tokens cost as input unless given a price."""

    input: Price
    output: Price
    cached_input: Price | None = None
    cache_write: Price | None = None


class ProviderConfig(Settings):
    """A service that hosts models, or an application to test."""

    type: str | None = Field(None, json_schema_extra={"enum": [*TYPES, None]})
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    headers: dict[str, Word] = Field(default={})
    concurrency: int | None = Field(None, ge=1)
    pricing: Pricing | None = None
    timeout: float = Field(180, gt=0, le=86_400)
    max_retries: int | None = Field(None, ge=0)
    cache: bool | None = None
    command: Annotated[list[Word], Field(min_length=1)] | None = None
    function: str | None = None
    url: str | None = None
    method: Literal["GET", "POST", "PUT", "PATCH"] = "POST"
    body: Any = None
    output_path: str | None = None
    metadata_path: str | None = None
    baseline: str | None = None

    @field_validator("type")
    @classmethod
    def _known_type(cls, name: str | None) -> str | None:
        if name is not None and name not in TYPES:
            raise ValueError(f"there is no provider type `{name}`. {suggest(name, TYPES)}")
        return name and ALIASES.get(name, name)

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        # A key pasted here must not be echoed later as the name of a variable that is unset.
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,23}|[a-z_]+", name, re.ASCII):
            raise ValueError("`api_key_env` takes the name of an environment variable, such as MY_API_KEY")
        return name

    @field_validator("headers")
    @classmethod
    def _header_names(cls, headers: dict[str, str]) -> dict[str, str]:
        for name in headers:
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                raise ValueError(f"`{name}` cannot name a header. Use letters, digits and hyphens")
        return headers

    @field_validator("command", mode="before", json_schema_input_type=list[str | float] | str | None)
    @classmethod
    def _split_command(cls, command: Any) -> Any:
        if not isinstance(command, str):
            return command
        try:
            words = shlex.split(command)
        except ValueError:
            raise ValueError("`command` has an unclosed quote or escape. Write it as a list of words") from None
        if {"|", "||", "&&", ";", ">", ">>", "<"} & {*words}:
            raise ValueError("`command` is not run by a shell. Write it as [sh, -c, '...']")
        return words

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

    @model_validator(mode="after")
    def _keys_fit_the_type(self) -> Self:
        kind = self.type or ""
        allowed = _ANY_TYPE | (_APPLICATION_KEYS[kind] | _ANY_APPLICATION if kind in _APPLICATION_KEYS else _MODEL_KEYS)
        given = {key for key, field in type(self).model_fields.items() if getattr(self, key) != field.default}
        if stray := min(given - allowed, default=None):
            if not kind:
                raise ValueError(f"`{stray}` is for an application. Add `type:` with command, http or python")
            meant = {"url": "base_url", "base_url": "url"}.get(stray)
            remedy = f"Did you mean `{meant}`?" if meant in allowed else "Remove it, or change `type`"
            raise ValueError(f"`{stray}` does not apply to a provider of type `{kind}`. {remedy}")
        key, example = _REQUIRED.get(kind, ("", ""))
        if key and not getattr(self, key):
            raise ValueError(f"a provider of type `{kind}` needs `{key}`. Add, for example, `{key}: {example}`")
        return self
