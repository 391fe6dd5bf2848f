"""The keys of a prompt and of a judge."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SkipValidation, field_validator, model_validator

from promptjury.common import limits
from promptjury.common.settings import JsonObject, Settings
from promptjury.loading.manifest.code import CodeSpec
from promptjury.loading.manifest.fields import (
    SchemaOrPath,
    at_most_one,
    exactly_one,
    not_a_list,
    one_or_more,
    short_form,
)
from promptjury.loading.manifest.tools import ToolFileSpec, ToolSpec
from promptjury.model.suite import Syntax

_TEXT_KEYS = ("template", "file", "messages", "ref", "input_mapping")
_LABEL = re.compile(r"[^\[\],@\x00-\x1f]{1,80}")
_SEVERAL_TEXTS = (
    "To send several turns, list them under `messages`. "
    "To compare prompts, make `prompt` a list, and give each entry a `label`."
)


def _check_label(label: str) -> str:
    if not _LABEL.fullmatch(label):
        raise ValueError(
            "a label becomes part of the suite's name. Write up to 80 characters, with no brackets, commas or `@`."
        )
    return label


Label = Annotated[str, AfterValidator(_check_label)]
Tools = SkipValidation[list[ToolSpec | ToolFileSpec | str] | ToolFileSpec | str | None]
"""The type is for editors. The entries are validated as they are read, together with those that come from files."""


class TextSpec(Settings):
    """The keys that may stand beside any text of a prompt."""

    file: Annotated[str | None, not_a_list(_SEVERAL_TEXTS)] = Field(
        None, description="A path. In a version, the name of a file under files/."
    )
    select: str | None = Field(None, description="A dotted path into a YAML, JSON or TOML file, or a Python constant.")
    syntax: Syntax | None = Field(None, description="How variables are written. The default is jinja.")
    trim: bool = Field(False, description="Leave out the white space at both ends of the text.")
    inputs: dict[str, str] | None = Field(None, description="CEL for each of the text's variables.")


class MessageSpec(TextSpec):
    role: Literal["system", "developer", "user", "assistant", "tool"] | None = Field(None, description="Who says it.")
    content: Any = Field(None, description="The message's text, or a list of content parts.")
    turns: str | None = Field(None, description='"{{field}}", which stands for the turns that the field holds.')
    name: str | None = Field(None, description="The name of the speaker.")
    tool_calls: list[Any] | None = Field(None, description="The calls that an assistant's turn made.")
    tool_call_id: str | None = Field(None, description="The call that a tool's turn answers.")

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        at_most_one(self, "content", "file", "turns")
        if self.file is None and self.turns is None and not self.tool_calls:
            exactly_one(self, "content", "file")
        if isinstance(self.content, dict):
            raise ValueError("`content` must be text, but is a mapping. Put text in quotes if it holds `: `.")
        if self.file is None and self.turns is None and self.role is None:
            raise ValueError("a message needs a `role`. Add `role: system`, `user` or `assistant`.")
        if self.select is not None and self.file is None:
            raise ValueError("`select` picks a value from a file. Add `file`.")
        if self.file is not None and (self.name or self.tool_calls or self.tool_call_id):
            raise ValueError("a message from a `file` takes only a `role`. Write the whole turn in the file.")
        return self


class InputMapping(Settings):
    files: list[MessageSpec] = Field(min_length=1, description="The files to send, in order.")


class ModelSpec(Settings):
    model: str = Field(description="PROVIDER/MODEL.")
    parameters: JsonObject | None = Field(None, description="For this model alone, over the prompt's `parameters`.")
    label: Label | None = Field(None, description="Names this entry in reports. The default is the model's name.")


def _refuse_a_turn(prompt: Any) -> Any:
    if isinstance(prompt, dict) and "role" in prompt:
        raise ValueError("this is a turn of a conversation, not a prompt. List the turns under `prompt.messages`.")
    return prompt


class PromptSpec(TextSpec, CodeSpec):
    label: Label | None = Field(None, description="Names the prompt in reports. Each prompt of a list needs one.")
    template: Annotated[str | None, not_a_list(_SEVERAL_TEXTS)] = Field(None, description="The prompt's text.")
    messages: Annotated[list[MessageSpec] | None, one_or_more(MessageSpec, "turns")] = Field(
        None, description="A prompt of several turns."
    )
    ref: str | None = Field(None, description="A prompt version, as @workspace/name@version.")
    input_mapping: InputMapping | None = Field(None, description="Which of a version's files to send, and with what.")
    model: Annotated[list[ModelSpec] | None, one_or_more(ModelSpec, "model")] = Field(
        None, description="PROVIDER/MODEL. A list makes one run for each model."
    )
    parameters: JsonObject = Field({}, description="Sent to the model as they are. No other parameter is sent.")
    output_schema: SchemaOrPath = None
    structured_output: bool = Field(True, description="False checks the output schema without sending it.")
    tools: Tools = Field(None, description='The tools that the model may call: a list, a file, or "{{field}}".')
    max_steps: int = Field(8, ge=1, le=limits.STEPS, description="The most model calls for one turn of the user.")
    vars: JsonObject = Field({}, description="Values for every case. {file: PATH} reads one from a file.")

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        at_most_one(self, "template", "file", "messages", "ref", "command", "function")
        at_most_one(self, "template", "file", "messages", "input_mapping", "command", "function")
        if self.select is not None and self.file is None:
            raise ValueError("`select` picks a value from a file. Add `file`.")
        if self.inputs is not None and self.template is None and self.file is None:
            raise ValueError("`inputs` belongs to one text. Move it to the message or the file that uses it.")
        return self


Prompts = Annotated[list[Annotated[PromptSpec, BeforeValidator(_refuse_a_turn)]] | None, one_or_more(PromptSpec, None)]


class JudgeSpec(Settings):
    alias: str = Field(description="Assertions read the judge's result as judge.ALIAS.")
    prompt: Annotated[PromptSpec, short_form(PromptSpec, None)] = Field(description="A version's ref, or a prompt.")
    input_mapping: InputMapping | None = Field(None, description="Which of its version's files to send, and with what.")

    @field_validator("alias")
    @classmethod
    def _is_a_name(cls, alias: str) -> str:
        if not (alias.isascii() and alias.isidentifier()):
            raise ValueError(
                f"`{alias}` cannot be an alias. Use letters, digits and underscores, and do not start with a digit."
            )
        return alias

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        texts = {key for key in _TEXT_KEYS if getattr(self.prompt, key) is not None}
        if self.input_mapping and texts - {"ref"}:
            raise ValueError(
                "`inputMapping` maps a version's files, but this judge has a text of its own. "
                "Write `inputs` beside that text instead."
            )
        if not texts and not self.input_mapping:
            raise ValueError("this judge has no text. Give its prompt a `template`, `file`, `messages` or `ref`.")
        return self

    @model_validator(mode="after")
    def _one_call(self) -> Self:
        if len(self.prompt.model or ()) > 1:
            raise ValueError("a judge has one model. Keep one, or declare a judge for each.")
        return self


class ModelConfig(Settings):
    """A version's model-config.yaml."""

    provider: str
    model: str | None = None
    parameters: JsonObject = {}
