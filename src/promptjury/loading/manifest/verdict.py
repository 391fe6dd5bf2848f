"""The keys of a verdict and of a policy."""

from typing import Self

from pydantic import Field, model_validator

from promptjury.common.settings import JsonObject, Settings
from promptjury.grading.metric import check_score_bound
from promptjury.loading.manifest.fields import Number, Rate, check_key_count, check_rate
from promptjury.model.gate import RegressionMode, RuleType
from promptjury.project.config import SchemaVersion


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
            check_key_count(self, (1,), "metadata", "group_by")
            needed.add("metadata" if self.metadata else "group_by")
        needed |= {"metric"} if self.type == "evaluator_score" else set()
        given = {key for key, value in self if value is not None} - {"id", "type"}
        if given != needed:
            fix = f"Add `{min(needed - given)}`." if needed - given else f"Remove `{min(given - needed)}`."
            raise ValueError(f"`{self.type}` takes {' and '.join(f'`{key}`' for key in sorted(needed))}. {fix}")
        if self.minimum is not None and self.type != "evaluator_score":
            check_rate(self.minimum)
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
        check_key_count(self, (1,), "rules", "file")
        return self
