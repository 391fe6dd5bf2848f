"""The keys of a prompt and of a judge."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, SkipValidation, field_validator, model_validator

from promptjury.common.settings import JsonObject, Names, Settings
from promptjury.loading.manifest.code import CodeSpec
from promptjury.loading.manifest.fields import SchemaOrPath, check_key_count, short_form
from promptjury.loading.manifest.tools import ToolFileSpec, ToolSpec
from promptjury.model.suite import Syntax

TEXT_KEYS = ("template", "file", "messages", "ref", "input_mapping")
MAX_STEPS = 100

Tools = SkipValidation[list[ToolSpec | ToolFileSpec | str] | ToolFileSpec | str | None]
"""The type is for editors. The entries are validated as they are read, together with those that come from files."""


class TextSpec(Settings):
    """What every piece of prompt text may say about itself."""

    file: str | None = Field(None, description="A path; in a version, the name of a file under files/.")
    select: str | None = Field(None, description="A dotted path into a YAML or JSON file, or a Python constant.")
    syntax: Syntax | None = Field(None, description="How variables are written; jinja by default.")
    inputs: dict[str, str] | None = Field(None, description="CEL for each of the text's variables.")


class MessageSpec(TextSpec):
    role: Literal["system", "user", "assistant"] | None = Field(None, description="Who says it.")
    content: str | None = Field(None, description="The message's text.")

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        check_key_count(self, (1,), "content", "file")
        if self.role is None and self.select is None:
            raise ValueError("a message needs a `role`. Add `role: system`, `user` or `assistant`.")
        return self


class InputMapping(Settings):
    files: list[MessageSpec] = Field(min_length=1, description="The files to send, in order.")


class PromptSpec(TextSpec, CodeSpec):
    template: str | None = Field(None, description="The prompt's text.")
    messages: list[MessageSpec] | None = Field(None, description="A prompt of several turns.")
    ref: str | None = Field(None, description="A prompt version, as @workspace/name@version.")
    input_mapping: InputMapping | None = Field(None, description="Which of a version's files to send, and with what.")
    model: Names | None = Field(None, description="PROVIDER/MODEL; a list makes one run a model.")
    parameters: JsonObject = Field({}, description="Sent to the model; nothing else is.")
    output_schema: SchemaOrPath = None
    structured_output: bool = Field(True, description="False checks the output schema without sending it.")
    tools: Tools = Field(None, description='The tools that the model may call: a list, a file, or "{{field}}".')
    max_steps: int = Field(8, ge=1, le=MAX_STEPS, description="The most model calls for one turn of the user.")
    vars: JsonObject = Field({}, description="Values for every case; {file: PATH} reads one from a file.")

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        check_key_count(self, (0, 1), "template", "file", "messages", "ref", "command", "function")
        check_key_count(self, (0, 1), "template", "file", "messages", "input_mapping")
        if self.select and not self.file:
            raise ValueError("`select` picks from a file. Add `file`.")
        if self.inputs is not None and self.template is None and self.file is None:
            raise ValueError("`inputs` belongs to one text. Move it to the message or file that uses it.")
        return self


class JudgeSpec(Settings):
    alias: str = Field(description="Assertions read its result as judge.ALIAS.")
    prompt: Annotated[PromptSpec, short_form(PromptSpec, None)] = Field(description="A version's ref, or a prompt.")
    input_mapping: InputMapping | None = Field(None, description="Which of its version's files to send, and with what.")

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        texts = [key for key in TEXT_KEYS if getattr(self.prompt, key) is not None]
        if self.input_mapping and texts not in ([], ["ref"]):
            raise ValueError(
                "`inputMapping` maps a version's files, and this judge has its own text. "
                "Write `inputs` beside that text instead."
            )
        if not (texts or self.input_mapping):
            raise ValueError("this judge has no text. Give its prompt a `template`, `file`, `messages` or `ref`.")
        if len(self.prompt.model or ()) > 1:
            raise ValueError("a judge has one model. Keep one, or declare a judge for each.")
        return self

    @field_validator("alias")
    @classmethod
    def _is_name(cls, alias: str) -> str:
        if not (alias.isascii() and alias.isidentifier()):
            raise ValueError(
                f"`{alias}` cannot be an alias. Use letters, digits and underscores, and do not start with a digit."
            )
        return alias


class ModelConfig(Settings):
    """A version's model-config.yaml."""

    provider: str
    model: str | None = None
    parameters: JsonObject = {}
