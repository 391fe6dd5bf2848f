"""The keys of a verdict, of a known failure and of a policy."""

from datetime import date
from typing import Annotated, Any, Self, get_args

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from promptjury.common.settings import JsonObject, Names, Settings
from promptjury.grading.fields import check_score_bound
from promptjury.loading.manifest.fields import Number, Rate, check_rate, exactly_one
from promptjury.model.gate import RegressionMode, RuleType
from promptjury.project.config import SchemaVersion

_MOST_INCREASE = 10


class PreferSpec(Settings):
    rubric: str = Field(min_length=1, description="The question that the judge answers about two outputs.")
    provider_id: str | None = Field(None, description="The judge, as PROVIDER/MODEL; by default, `defaults.judge`.")
    parameters: JsonObject = Field({}, description="The judge's model parameters.")
    structured_output: bool = Field(True, description="False for a server that refuses a JSON Schema.")


def _check_increase(value: Any) -> Any:
    if isinstance(value, int | float) and value >= _MOST_INCREASE:
        raise ValueError(f"this is a share, so {value:g} would allow {value:.0%} more. Write {value / 100:g}.")
    return value


def _check_critical(value: Any) -> Any:
    if not isinstance(value, bool | str):
        raise ValueError(
            "`critical` is true, or a CEL condition over the case. To name cases, write `case.id in ['a', 'b']`."
        )
    return value


Increase = Annotated[Number, BeforeValidator(_check_increase), Field(ge=0)]


class RegressionSpec(Settings):
    mode: RegressionMode = Field("fail", description="What a regression against the baseline does.")
    critical: Annotated[StrictBool | str, BeforeValidator(_check_critical)] = Field(
        False, description="CEL over the case, or true for all. These cases may not break, whatever else improves."
    )
    slices: Names = Field([], description="Metadata keys. Each group of cases is also compared on its own.")
    max_score_drop: Number = Field(5, ge=0, le=100, description="How many points of 100 a graded score may fall.")
    max_cost_increase: Increase | None = Field(None, description="How far the cost may rise: 0.25 is a quarter.")
    max_latency_increase: Increase | None = Field(None, description="How far the mean latency may rise.")
    max_calls: Number | None = Field(None, ge=2, description="In multiples of one plain run; by default, 12.")
    prefer: PreferSpec | None = Field(None, description="A judge that picks the better of both sides' outputs.")


def _word_as_mapping(value: Any) -> Any:
    if value is None or isinstance(value, dict):
        return value
    if value not in get_args(RegressionMode):
        raise ValueError("`regression` is `fail`, `report`, `off` or a mapping. Write one of those.")
    return {"mode": value}


class VerdictSpec(Settings):
    passing_threshold: Rate | None = Field(None, description="The pass rate that the run must reach.")
    regression: Annotated[
        RegressionSpec | None,
        BeforeValidator(_word_as_mapping, json_schema_input_type=RegressionMode | RegressionSpec | None),
    ] = Field(None, description="What a regression against the baseline does, and what counts as one.")


def _check_date(value: Any) -> Any:
    try:
        return value if isinstance(value, date) else date.fromisoformat(str(value))
    except ValueError:
        raise ValueError(f"`{value}` is not a date. Write it as year-month-day, like 2030-03-01.") from None


class KnownFailureSpec(Settings):
    id: str | int = Field(description="The id of the case.")
    reason: str = Field(min_length=1, description="Why it is allowed to fail.")
    until: Annotated[date, BeforeValidator(_check_date)] | None = Field(
        None, description="The last day on which it is allowed to fail."
    )


class RuleSpec(Settings):
    id: str | None = Field(None, description="Names the rule in reports; by default, its type.")
    type: RuleType = Field(description="What it measures.")
    minimum: Number | None = Field(None, description="A rate from 0 to 1, or a score from 0 to 100.")
    maximum: Number | None = Field(None, ge=0, description="US dollars, or milliseconds.")
    metric: str | None = Field(None, description="An assertion's type or label.")
    metadata: JsonObject | None = Field(None, min_length=1, description="Picks the cases that have these values.")
    group_by: str | None = Field(None, description="A metadata key; each of its values must meet the minimum.")

    @model_validator(mode="after")
    def _has_the_keys_of_its_type(self) -> Self:
        needed = self._needed_keys()
        given = {key for key, value in self if value is not None} - {"id", "type"}
        if given != needed:
            listed = " and ".join(f"`{key}`" for key in sorted(needed))
            remedy = f"Add `{min(needed - given)}`." if needed - given else f"Remove `{min(given - needed)}`."
            raise ValueError(f"`{self.type}` takes {listed}. {remedy}")
        if self.minimum is not None:
            self._check_minimum(self.minimum)
        return self

    def _needed_keys(self) -> set[str]:
        match self.type:
            case "total_cost_usd" | "average_latency_ms":
                return {"maximum"}
            case "evaluator_score":
                return {"minimum", "metric"}
            case "metadata_pass_rate":
                exactly_one(self, "metadata", "group_by")
                return {"minimum", "metadata" if self.metadata else "group_by"}
            case _:
                return {"minimum"}

    def _check_minimum(self, minimum: float) -> None:
        if self.type != "evaluator_score":
            check_rate(minimum)
        elif not 0 <= check_score_bound(minimum) <= 100:
            raise ValueError("scores run from 0 to 100. Give a `minimum` between them.")


class PolicySpec(Settings):
    schema_version: SchemaVersion = 1
    file: str | None = Field(None, description="A file that holds the policy.")
    version: str | None = Field(None, description="Your own name for this edition of the policy.")
    rules: list[RuleSpec] | None = Field(None, min_length=1, description="Each must hold.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        exactly_one(self, "rules", "file")
        return self
