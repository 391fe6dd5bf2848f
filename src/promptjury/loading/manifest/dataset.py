"""The keys of a dataset."""

from typing import Self

from pydantic import Field, model_validator

from promptjury.common.settings import Names, Settings
from promptjury.loading.manifest.fields import SchemaOrPath, check_key_count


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
        check_key_count(self, (0, 1), "file", "ref")
        return self
