"""A suite with every file and ref resolved: plain data, which a run snapshots."""

from typing import Any, Literal

from msgspec import Struct, field

from promptjury.common.problems import Source
from promptjury.providers.exchange import Document, Message, Role, Tool
from promptjury.templating import Syntax

RESERVED_FIELDS = frozenset({"id", "messages", "documents", "assertions", "metadata"})

Reducer = Literal["all", "any", "majority", "minimum_pass_rate"]
RegressionMode = Literal["fail", "report", "off"]
RuleType = Literal[
    "overall_pass_rate", "metadata_pass_rate", "evaluator_score", "total_cost_usd", "average_latency_ms", "macro_f1"
]


class Sampling(Struct, frozen=True):
    samples: int = 1
    reducer: Reducer = "all"
    minimum_pass_rate: float | None = None


class Rule(Struct, frozen=True, omit_defaults=True):
    id: str
    type: RuleType
    minimum: float | None = None
    maximum: float | None = None
    metric: str | None = None
    metadata: dict[str, Any] | None = None
    group_by: str | None = None
    source: Source | None = None


class Policy(Struct, frozen=True):
    rules: tuple[Rule, ...]
    digest: str
    version: str | None = None


class Gate(Struct, frozen=True):
    """What a run must meet."""

    passing_threshold: float | None = None
    regression: RegressionMode | None = None
    policy: Policy | None = None
    source: Source | None = None

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.policy.rules if self.policy else ()

    @property
    def regression_mode(self) -> RegressionMode:
        """Unless told otherwise, a regression fails a suite that has any gate."""
        return self.regression or ("fail" if self.passing_threshold is not None or self.rules else "report")


class Formula(Struct, frozen=True):
    """A CEL expression, and where its text starts."""

    text: str
    source: Source


class Part(Struct, frozen=True):
    """One message of a prompt. `role` is None for a lone template, whose role depends on the case."""

    name: str
    role: Role | None
    text: str
    syntax: Syntax
    source: Source
    inputs: dict[str, Formula] | None = None
    """How its variables are filled; by default, from the fields of the same name."""


class Prompt(Struct, frozen=True, kw_only=True):
    """Everything that shapes a request, for a candidate or a judge."""

    parts: tuple[Part, ...] = ()
    models: tuple[str, ...] = ()
    """Each PROVIDER/MODEL, or an application's name."""
    parameters: dict[str, Any] = {}
    output_schema: dict[str, Any] | None = None
    structured_output: bool = True
    tools: tuple[Tool, ...] = ()
    vars: dict[str, Any] = {}
    source: Source
    model_source: Source


class AssertionSpec(Struct, frozen=True):
    definition: dict[str, Any]
    source: Source
    formula: Formula | None = None
    """Its CEL, if it is an expression."""


class Case(Struct, frozen=True, omit_defaults=True):
    id: str
    digest: str
    """Of what is asked and expected, so that it survives a new id, metadata or assertion."""
    source: Source
    fields: dict[str, Any]
    """All but `id` and `assertions`."""
    messages: tuple[Message, ...] = ()
    documents: tuple[Document, ...] = ()
    assertions: tuple[AssertionSpec, ...] = ()

    @property
    def variables(self) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in RESERVED_FIELDS}

    @property
    def metadata(self) -> dict[str, Any]:
        return self.fields.get("metadata") or {}

    def over(self, shared: dict[str, Any]) -> dict[str, Any]:
        """The case as templates and expressions see it: its fields, over a prompt's `vars`."""
        return {"metadata": {}, **shared, **self.fields, "id": self.id}


class Classifier(Struct, frozen=True):
    expected: Formula
    predicted: Formula


class Suite(Struct, frozen=True, kw_only=True):
    name: str
    source: Source
    argument: str
    """The path or ref that selects it."""
    version: str | None = None
    project: str | None = None
    description: str | None = None
    prompt: Prompt
    judges: dict[str, Prompt] = {}
    default_judge: str | None = None
    assertions: tuple[AssertionSpec, ...] = ()
    sampling: Sampling = field(default_factory=Sampling)
    gate: Gate = field(default_factory=Gate)
    classifier: Classifier | None = None
    case_schema: dict[str, Any] | None = None
    cases: tuple[Case, ...] = ()
    filtered: bool = False
    """Some of its cases were not selected."""

    def judges_of(self, case: Case | None = None) -> list[str]:
        """The model of each judge that one attempt at the case, or at any case, may call."""
        specs = (*self.assertions, *(spec for each in ([case] if case else self.cases) for spec in each.assertions))
        rubrics = (spec.definition for spec in specs if spec.definition["type"] == "rubric_judge")
        models = [rubric.get("provider_id") or self.default_judge or "" for rubric in rubrics]
        formulas = " ".join(spec.formula.text for spec in specs if spec.formula)
        return models + [judge.models[0] for alias, judge in self.judges.items() if alias in formulas]
