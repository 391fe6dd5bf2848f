"""The keys of a suite, of a version's eval.yaml and of promptjury.yaml: one model for each, as users write them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from promptjury.common.settings import JsonObject, Names, Settings
from promptjury.metrics.metric import check_score_bound
from promptjury.providers import ProviderConfig
from promptjury.templating import Syntax
from promptjury.workspace.suite import Reducer, RegressionMode, RuleType

MAX_SAMPLES = 20
TEXT_KEYS = ("template", "file", "messages", "ref", "input_mapping")


def _check_rate(rate: float) -> float:
    if not 0 <= rate <= 1:
        raise ValueError(f"a rate runs from 0 to 1, and cannot be {rate:g}. Write 0.9 for 90%.")
    return rate


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("this takes a number, not true or false. Write one, or remove the key.")
    return value


def _short_form(model: type[Settings], file_key: str | None) -> BeforeValidator:
    """Let a ref, or a path where there is a key for one, stand for a mapping with that one key."""

    def expand(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if value.startswith("@") and "ref" in model.model_fields:
            return {"ref": value}
        if not file_key:
            raise ValueError("a bare `prompt` is a version's ref. Put text under `template`, or a path under `file`.")
        return {file_key: value}

    return BeforeValidator(expand, json_schema_input_type=str | model | None)


def _exactly(settings: Settings, counts: tuple[int, ...], *keys: str) -> None:
    given = [key for key in keys if getattr(settings, key) is not None]
    if len(given) not in counts:
        listed = ", ".join(f"`{key}`" for key in (given or keys))
        raise ValueError(
            f"{listed} cannot stand together. Keep one." if given else f"this needs one of {listed}. Add one."
        )


Number = Annotated[float, BeforeValidator(_not_boolean)]
Rate = Annotated[Number, AfterValidator(_check_rate), Field(json_schema_extra={"minimum": 0, "maximum": 1})]
SchemaVersion = Annotated[Literal[1], Field(description="The version of this format.")]
SchemaOrPath = Annotated[Any, Field(description="A JSON Schema, or the path of one.")]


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
        _exactly(self, (1,), "content", "file")
        if self.role is None and self.select is None:
            raise ValueError("a message needs a `role`. Add `role: system`, `user` or `assistant`.")
        return self


class InputMapping(Settings):
    files: list[MessageSpec] = Field(min_length=1, description="The files to send, in order.")


class ToolSpec(Settings):
    name: str = Field(description="What the model calls it.")
    description: str | None = Field(None, description="What it does, for the model.")
    parameters: JsonObject | None = Field(None, description="The JSON Schema of its arguments.")

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, tool: Any) -> Any:
        """Tools are pasted from code that calls OpenAI or Anthropic."""
        if not isinstance(tool, dict):
            return tool
        inner = tool["function"] if isinstance(tool.get("function"), dict) else tool
        return {
            "parameters" if key == "input_schema" else key: value
            for key, value in inner.items()
            if key not in ("type", "strict")
        }


class PromptSpec(TextSpec):
    template: str | None = Field(None, description="The prompt's text.")
    messages: list[MessageSpec] | None = Field(None, description="A prompt of several turns.")
    ref: str | None = Field(None, description="A prompt version, as @workspace/name@version.")
    input_mapping: InputMapping | None = Field(None, description="Which of a version's files to send, and with what.")
    model: Names | None = Field(None, description="PROVIDER/MODEL; a list makes one run a model.")
    parameters: JsonObject = Field({}, description="Sent to the model; nothing else is.")
    output_schema: SchemaOrPath = None
    structured_output: bool = Field(True, description="False checks the output schema without sending it.")
    tools: list[ToolSpec] = Field([], description="Tools that the model may call.")
    vars: JsonObject = Field({}, description="Values for every case; {file: PATH} reads one from a file.")

    @model_validator(mode="after")
    def _one_text(self) -> Self:
        _exactly(self, (0, 1), "template", "file", "messages", "ref")
        _exactly(self, (0, 1), "template", "file", "messages", "input_mapping")
        if self.select and not self.file:
            raise ValueError("`select` picks from a file. Add `file`.")
        if self.inputs is not None and self.template is None and self.file is None:
            raise ValueError("`inputs` belongs to one text. Move it to the message or file that uses it.")
        return self


class JudgeSpec(Settings):
    alias: str = Field(description="Assertions read its result as judge.ALIAS.")
    prompt: Annotated[PromptSpec, _short_form(PromptSpec, None)] = Field(description="A version's ref, or a prompt.")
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


class SampleSpec(Settings):
    n: int = Field(ge=1, description="How many rows to keep, in all or for each value of `per`.")
    per: str | None = Field(None, description="A field whose values each get `n` rows.")
    seed: int = Field(0, description="Another seed picks other rows.")


class DatasetSpec(Settings):
    file: str | None = Field(None, description="A JSONL, JSON, YAML, CSV, TSV or XLSX file.")
    ref: str | None = Field(None, description="A dataset version, as @workspace/name@version.")
    case_schema: SchemaOrPath = Field(None, validation_alias="schema")
    sheet: str | None = Field(None, description="Which sheet of a workbook.")
    where: str | None = Field(None, description="CEL that keeps a row.")
    metadata: Names = Field([], description="Columns to copy into each case's metadata.")
    sample: SampleSpec | None = Field(None, description="Keeps a fixed random part of the rows.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        _exactly(self, (0, 1), "file", "ref")
        return self


class SamplingSpec(Settings):
    samples: int = Field(1, ge=1, le=MAX_SAMPLES, description="Attempts at each case.")
    reducer: Reducer = Field("all", description="How many attempts must pass for the case to.")
    minimum_pass_rate: Rate | None = Field(None, description="For the reducer of that name.")

    @model_validator(mode="after")
    def _rate_with_its_reducer(self) -> Self:
        if (self.reducer == "minimum_pass_rate") != (self.minimum_pass_rate is not None):
            raise ValueError(
                "`reducer: minimum_pass_rate` and the key `minimum_pass_rate` go together. Give both or neither."
            )
        return self


class VerdictSpec(Settings):
    passing_threshold: Rate | None = Field(None, description="The pass rate that the run must reach.")
    regression: RegressionMode | None = Field(None, description="What a regression against the baseline does.")


class RuleSpec(Settings):
    id: str | None = Field(None, description="Names the rule in reports; by default, its type.")
    type: RuleType = Field(description="What it measures.")
    minimum: Number | None = Field(None, description="A rate from 0 to 1, or a score from 0 to 100.")
    maximum: Number | None = Field(None, ge=0, description="US dollars, or milliseconds.")
    metric: str | None = Field(None, description="An assertion's type or label.")
    metadata: JsonObject | None = Field(None, min_length=1, description="Picks the cases that have these values.")
    group_by: str | None = Field(None, description="A metadata key; each of its values must meet the minimum.")

    @model_validator(mode="after")
    def _keys_of_its_type(self) -> Self:
        needed = {"maximum"} if self.type in ("total_cost_usd", "average_latency_ms") else {"minimum"}
        if self.type == "metadata_pass_rate":
            _exactly(self, (1,), "metadata", "group_by")
            needed.add("metadata" if self.metadata else "group_by")
        needed |= {"metric"} if self.type == "evaluator_score" else set()
        given = {key for key, value in self if value is not None} - {"id", "type"}
        if given != needed:
            fix = f"Add `{min(needed - given)}`." if needed - given else f"Remove `{min(given - needed)}`."
            raise ValueError(f"`{self.type}` takes {' and '.join(f'`{key}`' for key in sorted(needed))}. {fix}")
        if self.minimum is not None and self.type != "evaluator_score":
            _check_rate(self.minimum)
        elif self.minimum is not None and not 0 <= check_score_bound(self.minimum) <= 100:
            raise ValueError("scores run from 0 to 100. Give a `minimum` between them.")
        return self


class PolicySpec(Settings):
    schema_version: SchemaVersion = 1
    file: str | None = Field(None, description="A file that holds the policy.")
    version: str | None = Field(None, description="Your own name for this edition of the policy.")
    rules: list[RuleSpec] | None = Field(None, min_length=1, description="Each must hold.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        _exactly(self, (1,), "rules", "file")
        return self


class ClassificationSpec(Settings):
    expected: str = Field(description="CEL for the right class.")
    predicted: str = Field(description="CEL for the class that the output names.")


class Manifest(Settings):
    """A suite."""

    schema_version: SchemaVersion = 1
    editor_schema: str | None = Field(None, validation_alias="$schema", description="For editors; not read.")
    description: str | None = Field(None, description="Shown in reports.")
    project: str | None = Field(None, description="Groups suites in reports.")
    prompt: Annotated[PromptSpec | None, _short_form(PromptSpec, None)] = Field(None, description="What is tested.")
    target: str | None = Field(None, description="An application among the providers, to test in place of a model.")
    dataset: Annotated[DatasetSpec | None, _short_form(DatasetSpec, "file")] = Field(
        None, description="Cases from a file or a dataset version."
    )
    cases: list[Any] | None = Field(None, description="Cases written in place; they follow the dataset's.")
    judges: list[JudgeSpec] | None = Field(None, description="Prompts that expressions read as judge.ALIAS.")
    assertions: list[Any] | None = Field(None, description="For every case.")
    sampling: SamplingSpec | None = Field(None, description="Several attempts at each case.")
    verdict: VerdictSpec | None = Field(None, description="What the run must reach to pass.")
    policy: Annotated[PolicySpec | None, _short_form(PolicySpec, "file")] = Field(
        None, description="Further rules of the gate, or the path of a file of them."
    )
    classification: ClassificationSpec | None = Field(None, description="Adds a confusion matrix and F1.")


class ModelConfig(Settings):
    """A version's model-config.yaml."""

    provider: str
    model: str | None = None
    parameters: JsonObject = {}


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
    replay: str | None = Field(None, description="A recording that answers every call.")
    plugins: Names = Field([], description="Modules or .py files that register metrics and reporters.")

    @field_validator("workspace")
    @classmethod
    def _fits_a_ref(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[^/@\s]+", name):
            raise ValueError("a workspace's name has no @, slash or space. Write it like `workspace: acme`.")
        return name
