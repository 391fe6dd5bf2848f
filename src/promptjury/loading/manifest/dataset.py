"""The keys of a dataset."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from promptjury.common.settings import Names, Settings
from promptjury.loading.manifest.fields import SchemaOrPath, at_most_one, not_a_list


class SampleSpec(Settings):
    n: int = Field(ge=1, description="How many rows to keep, in all or for each value of `per`.")
    per: str | None = Field(None, description="A field. Each of its values gets `n` rows.")
    seed: int = Field(0, description="Another seed picks other rows.")


class FileFieldSpec(Settings):
    field: str = Field(description="A field that holds a path, or a list of paths.")
    trim: bool = Field(False, description="Leave out the white space at both ends of the file's text.")


class DatasetSpec(Settings):
    file: Annotated[str | None, not_a_list("To read several files, write `dataset: [a.csv, b.csv]`.")] = Field(
        None, description="A JSONL, JSON, YAML, CSV, TSV or XLSX file, or a glob of such files."
    )
    ref: str | None = Field(None, description="A dataset version, as @workspace/name@version.")
    select: str | None = Field(None, description="The dotted path of the list of cases inside a JSON or YAML file.")
    columns: Names | None = Field(None, min_length=1, description="The column names of a table that has no header.")
    case_schema: SchemaOrPath = Field(None, validation_alias="schema")
    sheet: str | None = Field(None, description="The name of a workbook's sheet.")
    where: str | None = Field(None, description="CEL that is true for the rows to keep.")
    metadata: Names = Field([], description="Columns to copy into each case's metadata.")
    sample: SampleSpec | None = Field(None, description="Keeps a random part of the rows, the same on every run.")

    @field_validator("columns")
    @classmethod
    def _no_name_twice(cls, columns: list[str] | None) -> list[str] | None:
        names = [name for name in columns or () if name]
        if len(set(names)) < len(names):
            raise ValueError('two columns have the same name. Rename one, or write "" for a column to leave out.')
        return columns

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        at_most_one(self, "file", "ref")
        return self
