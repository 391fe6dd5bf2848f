"""The keys of a tool."""

from typing import Any, Self

from pydantic import Field, model_validator

from promptjury.common.settings import JsonObject, Settings
from promptjury.loading.manifest.code import CodeSpec

_SCHEMA_KEYS = ("input_schema", "inputSchema", "parametersJsonSchema")
"""What Anthropic, Bedrock, MCP and Gemini call `parameters`."""
_IGNORED_KEYS = ("type", "strict", "cache_control", "annotations", "title", "outputSchema", "_meta", "icons")
"""What providers and MCP servers add to a tool without changing what the model is told about it."""


class ToolSpec(CodeSpec):
    name: str = Field(min_length=1, description="The name by which the model calls the tool.")
    description: str | None = Field(None, description="Tells the model what the tool does.")
    parameters: JsonObject | None = Field(None, description="The JSON Schema of the tool's arguments.")
    returns: Any = Field(None, description="The tool's answer. Its strings are templates over the case and the call.")
    cache: bool = Field(False, description="Cache the answers of the tool's `function` or `command`.")

    @property
    def has_returns(self) -> bool:
        """`returns: null` is an answer too."""
        return "returns" in self.model_fields_set

    @model_validator(mode="before")
    @classmethod
    def _from_a_providers_form(cls, tool: Any) -> Any:
        """Users paste tools from code that calls a provider or an MCP server."""
        if not isinstance(tool, dict):
            return tool
        keys = dict(tool)
        for key in ("function", "toolSpec"):
            if isinstance(keys.get(key), dict):
                keys.update(keys.pop(key))
        for key in _IGNORED_KEYS:
            keys.pop(key, None)
        for key in _SCHEMA_KEYS:
            if key in keys:
                keys["parameters"] = keys.pop(key)
        match keys.get("parameters"):
            case {"json": dict() as schema}:  # Bedrock wraps the schema once more
                keys["parameters"] = schema
        return keys

    @model_validator(mode="after")
    def _one_answer(self) -> Self:
        if self.has_returns and self.code:
            raise ValueError("a tool answers either from `returns` or by running code. Keep one of the two.")
        if self.cache and not self.code:
            raise ValueError("`cache` only applies to a tool that has a `function` or a `command`. Remove it.")
        return self


class ToolFileSpec(Settings):
    file: str = Field(description="A JSON, YAML, TOML or Python file that holds a list of tools.")
    select: str | None = Field(None, description="The dotted path of the list inside the file.")
