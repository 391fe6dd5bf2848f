"""The keys of a suite, which are also those of a version's eval.yaml."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from promptjury.common.settings import Names, Settings
from promptjury.loading.manifest.conversation import ConversationSpec
from promptjury.loading.manifest.dataset import DatasetSpec, FileFieldSpec
from promptjury.loading.manifest.fields import Rate, not_a_list, one_or_more, short_form
from promptjury.loading.manifest.prompt import JudgeSpec, Prompts
from promptjury.loading.manifest.verdict import KnownFailureSpec, PolicySpec, VerdictSpec
from promptjury.model.suite import Reducer
from promptjury.project.config import SchemaVersion

MAX_SAMPLES = 20


class SamplingSpec(Settings):
    samples: int = Field(1, ge=1, le=MAX_SAMPLES, description="How many attempts are made at each case.")
    reducer: Reducer = Field("all", description="How many of the attempts must pass for the case to pass.")
    minimum_pass_rate: Rate | None = Field(None, description="The share that `reducer: minimum_pass_rate` needs.")

    @model_validator(mode="after")
    def _rate_with_its_reducer(self) -> Self:
        if (self.reducer == "minimum_pass_rate") != (self.minimum_pass_rate is not None):
            raise ValueError(
                "`reducer: minimum_pass_rate` and the key `minimum_pass_rate` go together. Give both or neither."
            )
        return self


class ClassificationSpec(Settings):
    expected: str = Field(description="CEL for the right class.")
    predicted: str = Field(description="CEL for the class that the output names.")


class CalibrationSpec(Settings):
    assertion: str = Field(description="The label of the assertion whose verdicts are compared with people's.")
    label: str = Field(description="CEL over the case that is true where people passed the output.")
    minimum: Rate | None = Field(None, description="The agreement that the run must reach, on passes and on failures.")


class Manifest(Settings):
    """A suite."""

    schema_version: SchemaVersion = 1
    editor_schema: str | None = Field(None, validation_alias="$schema", description="For editors. It is not read.")
    description: str | None = Field(None, description="Shown in reports.")
    project: str | None = Field(None, description="Groups suites in reports.")
    todo: Names = Field([], description="What is still to be done. The suite does not run until this is empty.")
    prompt: Prompts = Field(None, description="What is tested. A list, with a label for each, compares several.")
    target: Annotated[str | None, not_a_list("To test several, list them under `prompt.model` instead.")] = Field(
        None, description="An application among the providers, to test in place of a model."
    )
    output: str | None = Field(None, description="CEL that gives the output to grade, so that no model is called.")
    conversation: ConversationSpec | None = Field(None, description="Tests a conversation of several turns.")
    dataset: Annotated[list[DatasetSpec] | None, one_or_more(DatasetSpec, "file")] = Field(
        None, description="Cases from a file or a dataset version, or from a list of them."
    )
    cases: list[Any] | None = Field(None, description="Cases written in place. They follow the dataset's.")
    files: Annotated[list[FileFieldSpec] | None, one_or_more(FileFieldSpec, "field")] = Field(
        None, description="Fields that hold a path. Their value becomes that file's text."
    )
    judges: list[JudgeSpec] | None = Field(None, description="Prompts that expressions read as judge.ALIAS.")
    transform: str | None = Field(None, description="CEL that turns the output into what the assertions grade.")
    assertions: list[Any] | None = Field(None, description="The checks for every case.")
    sampling: SamplingSpec | None = Field(None, description="Makes several attempts at each case.")
    calibration: CalibrationSpec | None = Field(None, description="Compares an assertion with people's labels.")
    classification: ClassificationSpec | None = Field(None, description="Adds a confusion matrix and F1.")
    verdict: VerdictSpec | None = Field(None, description="What the run must reach to pass.")
    policy: Annotated[PolicySpec | None, short_form(PolicySpec, "file")] = Field(
        None, description="Further rules of the gate, or the path of a file of them."
    )
    known_failures: list[KnownFailureSpec] | None = Field(None, description="Cases that are allowed to fail.")

    @field_validator("cases", mode="before")
    @classmethod
    def _is_not_a_path(cls, cases: Any) -> Any:
        if isinstance(cases, str):
            raise ValueError(
                "`cases` must be a list, but is text. To read the cases from a file, write `dataset: PATH`."
            )
        return cases
