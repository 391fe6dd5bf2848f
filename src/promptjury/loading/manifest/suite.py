"""The keys of a suite, of a version's eval.yaml and of promptjury.yaml: one model for each, as users write them."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from promptjury.common.settings import Settings
from promptjury.loading.manifest.conversation import ConversationSpec
from promptjury.loading.manifest.dataset import DatasetSpec
from promptjury.loading.manifest.fields import Rate, short_form
from promptjury.loading.manifest.prompt import JudgeSpec, PromptSpec
from promptjury.loading.manifest.verdict import PolicySpec, VerdictSpec
from promptjury.model.suite import Reducer
from promptjury.project.config import SchemaVersion

MAX_SAMPLES = 20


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
    editor_schema: str | None = Field(None, validation_alias="$schema", description="For editors; not read.")
    description: str | None = Field(None, description="Shown in reports.")
    project: str | None = Field(None, description="Groups suites in reports.")
    prompt: Annotated[PromptSpec | None, short_form(PromptSpec, None)] = Field(None, description="What is tested.")
    target: str | None = Field(None, description="An application among the providers, to test in place of a model.")
    output: str | None = Field(None, description="CEL that gives the output to grade, so that no model is called.")
    conversation: ConversationSpec | None = Field(None, description="Tests a conversation of several turns.")
    transform: str | None = Field(None, description="CEL that turns the output into what the assertions grade.")
    calibration: CalibrationSpec | None = Field(None, description="Compares an assertion with people's labels.")
    dataset: Annotated[DatasetSpec | None, short_form(DatasetSpec, "file")] = Field(
        None, description="Cases from a file or a dataset version."
    )
    cases: list[Any] | None = Field(None, description="Cases written in place; they follow the dataset's.")
    judges: list[JudgeSpec] | None = Field(None, description="Prompts that expressions read as judge.ALIAS.")
    assertions: list[Any] | None = Field(None, description="For every case.")
    sampling: SamplingSpec | None = Field(None, description="Several attempts at each case.")
    verdict: VerdictSpec | None = Field(None, description="What the run must reach to pass.")
    policy: Annotated[PolicySpec | None, short_form(PolicySpec, "file")] = Field(
        None, description="Further rules of the gate, or the path of a file of them."
    )
    classification: ClassificationSpec | None = Field(None, description="Adds a confusion matrix and F1.")
