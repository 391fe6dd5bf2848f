"""A suite with every file and ref resolved: plain data, which a run snapshots."""

from typing import Any, Literal

from msgspec import Struct, field

from promptjury.common.problems import Source
from promptjury.model.code import UserCode
from promptjury.model.gate import Gate
from promptjury.model.messages import Document, Message, Role, Tool

RESERVED_FIELDS = frozenset({"id", "messages", "documents", "assertions", "metadata"})
Syntax = Literal["jinja", "format", "dollar", "none"]
Reducer = Literal["all", "any", "majority", "minimum_pass_rate"]


class Sampling(Struct, frozen=True):
    samples: int = 1
    reducer: Reducer = "all"
    minimum_pass_rate: float | None = None


class Expression(Struct, frozen=True):
    """A CEL expression, and where its text starts."""

    text: str
    source: Source


class MessageTemplate(Struct, frozen=True):
    """One message of a prompt. `role` is None for a lone template, whose role depends on the case."""

    name: str
    role: Role | None
    text: str
    syntax: Syntax
    source: Source
    inputs: dict[str, Expression] | None = None
    """How its variables are filled; by default, from the fields of the same name."""


class ToolHandler(Struct, frozen=True, omit_defaults=True):
    """How a tool answers: by running the user's code, or else from `returns`."""

    returns: Any = None
    """A value whose strings are templates over the case and `arguments`."""
    code: UserCode | None = None
    cache: bool = False
    """Whether the code's answers are cached like a model's."""
    literal: bool = False
    """`returns` came from a case. That is data, so it is sent as it stands and never rendered."""


class Prompt(Struct, frozen=True, kw_only=True):
    """Everything that shapes a request, for a candidate or a judge."""

    parts: tuple[MessageTemplate, ...] = ()
    models: tuple[str, ...] = ()
    """Each PROVIDER/MODEL, or an application's name."""
    parameters: dict[str, Any] = {}
    output_schema: dict[str, Any] | None = None
    structured_output: bool = True
    tools: tuple[Tool, ...] = ()
    tools_field: str | None = None
    """The field that holds each case's own tools, which then take the place of `tools`."""
    handlers: dict[str, ToolHandler] = {}
    """By the name of the tool. The tool loop runs only where there is one."""
    max_steps: int = 8
    """The most model calls for one turn of the user."""
    builder: UserCode | None = None
    """Code that builds the messages from the case, in place of `parts`."""
    vars: dict[str, Any] = {}
    source: Source
    model_source: Source


class AssertionSpec(Struct, frozen=True):
    definition: dict[str, Any]
    source: Source
    formula: Expression | None = None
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
    tools: tuple[Tool, ...] = ()
    """Read from the prompt's `tools_field`, like `handlers`."""
    handlers: dict[str, ToolHandler] = {}

    @property
    def variables(self) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in RESERVED_FIELDS}

    @property
    def metadata(self) -> dict[str, Any]:
        return self.fields.get("metadata") or {}

    def fields_with(self, shared: dict[str, Any]) -> dict[str, Any]:
        """The case as templates and expressions see it: its fields, over a prompt's `vars`."""
        return {"metadata": {}, **shared, **self.fields, "id": self.id}


class Classifier(Struct, frozen=True):
    expected: Expression
    predicted: Expression


class SimulatedUser(Struct, frozen=True):
    """A model that plays the user."""

    goal: str
    """A template over the case."""
    model: str
    max_turns: int = 8
    parameters: dict[str, Any] = {}


class Conversation(Struct, frozen=True):
    """Where the user's turns come from. Exactly one of the two is set."""

    turns: Expression | None = None
    user: SimulatedUser | None = None


class Calibration(Struct, frozen=True):
    """Compares one assertion's verdicts with people's labels."""

    assertion: str
    """Its label."""
    label: Expression
    """True where people passed the case."""
    minimum: float | None = None


class Suite(Struct, frozen=True, kw_only=True):
    name: str
    source: Source
    argument: str
    """The path or ref that selects it."""
    version: str | None = None
    project: str | None = None
    description: str | None = None
    label: str | None = None
    """Tells apart the suites that one manifest with several prompts makes. Each is then named NAME[LABEL]."""
    prompt: Prompt
    conversation: Conversation | None = None
    output: Expression | None = None
    """Gives the output that a case already holds, so that no candidate is called."""
    transform: Expression | None = None
    """Applied to the output before the assertions."""
    calibration: Calibration | None = None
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
