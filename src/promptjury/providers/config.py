"""One entry under `providers:` in promptjury.yaml."""

import re
from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from promptjury.common.problems import suggest
from promptjury.common.settings import Settings
from promptjury.providers.applications.config import (
    APPLICATION_KEYS,
    REQUIRED_APPLICATION_KEYS,
    ApplicationSettings,
    Word,
)
from promptjury.providers.hosts import ALIASES, HOSTS

TYPES = (*HOSTS, *ALIASES, *APPLICATION_KEYS)

_SHARED_KEYS = {"type", "concurrency", "pricing", "timeout", "max_retries", "cache"}
_MODEL_KEYS = {"model", "base_url", "api_key_env", "headers"}
_CLOUD_KEYS = {"bedrock": {"region"}, "vertex": {"region", "project"}, "": {"region", "project"}}
"""An entry with no type gets one later, from its name."""
_REQUIRED_KEYS = {"openai-compatible": ("base_url", "http://127.0.0.1:8000/v1")} | REQUIRED_APPLICATION_KEYS
_EASILY_CONFUSED = {"url": "base_url", "base_url": "url"}

_VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,23}|[a-z_]+", re.ASCII)
"""A long name in mixed case is more likely a key that was pasted by mistake."""
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

Price = Annotated[Decimal, Field(ge=0, le=1_000_000)]


class Pricing(Settings):
    """US dollars for a million tokens. Cached and cache-write tokens cost as input unless they are given a price."""

    input: Price
    output: Price
    cached_input: Price | None = None
    cache_write: Price | None = None


class ProviderConfig(ApplicationSettings):
    """A service that hosts models, or an application to test."""

    type: str | None = Field(None, json_schema_extra={"enum": [*TYPES, None]})
    model: str | None = None
    base_url: str | None = None
    region: str | None = None
    project: Word | None = None
    api_key_env: str | None = None
    headers: dict[str, Word] = Field(default={})
    concurrency: int | None = Field(None, ge=1)
    pricing: Pricing | None = None
    timeout: float = Field(180, gt=0, le=86_400)
    max_retries: int | None = Field(None, ge=0)
    cache: bool | None = None

    @field_validator("type")
    @classmethod
    def _check_type(cls, name: str | None) -> str | None:
        if name is None:
            return None
        if name not in TYPES:
            raise ValueError(f"there is no provider type `{name}`. {suggest(name, TYPES)}")
        return ALIASES.get(name, name)

    @field_validator("api_key_env")
    @classmethod
    def _check_variable_name(cls, name: str | None) -> str | None:
        # A key that was pasted here must not be echoed later, as the name of a variable that is not set.
        if name is not None and not _VARIABLE_NAME.fullmatch(name):
            raise ValueError("`api_key_env` takes the name of an environment variable, such as MY_API_KEY")
        return name

    @field_validator("headers")
    @classmethod
    def _check_header_names(cls, headers: dict[str, str]) -> dict[str, str]:
        for name in headers:
            if not _HEADER_NAME.fullmatch(name):
                raise ValueError(f"`{name}` cannot name a header. Use letters, digits and hyphens")
        return headers

    @model_validator(mode="after")
    def _check_keys_for_type(self) -> Self:
        kind = self.type or ""
        allowed = _keys_of_type(kind)
        for key, field in type(self).model_fields.items():
            if key not in allowed and getattr(self, key) != field.get_default(call_default_factory=True):
                raise ValueError(_misplaced_key(key, kind))
        if kind in _REQUIRED_KEYS:
            key, example = _REQUIRED_KEYS[kind]
            if not getattr(self, key):
                raise ValueError(f"a provider of type `{kind}` needs `{key}`. Add, for example, `{key}: {example}`")
        return self


def _keys_of_type(kind: str) -> set[str]:
    if kind in APPLICATION_KEYS:
        return _SHARED_KEYS | APPLICATION_KEYS[kind]
    return _SHARED_KEYS | _MODEL_KEYS | _CLOUD_KEYS.get(kind, set())


def _misplaced_key(key: str, kind: str) -> str:
    if not kind:
        return f"`{key}` is for an application. Add `type:` with command, http or python"
    meant = _EASILY_CONFUSED.get(key)
    remedy = f"Did you mean `{meant}`?" if meant in _keys_of_type(kind) else "Remove it, or change `type`"
    return f"`{key}` does not apply to a provider of type `{kind}`. {remedy}"
