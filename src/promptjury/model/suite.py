"""A suite with every file and ref resolved. It is plain data, and each run stores a copy."""

from typing import Any, Literal

from msgspec import Struct, field

from promptjury.common.problems import Source
from promptjury.model.code import UserCode
from promptjury.model.gate import Gate
from promptjury.model.messages import Document, Message, Role, Tool

RESERVED_FIELDS = frozenset({"id", "messages", "documents", "assertions", "metadata"})
"""The fields of a case that have a meaning of their own."""
Syntax = Literal["jinja", "nunjucks", "mustache", "format", "dollar", "none"]
Reducer = Literal["all", "any", "majority", "minimum_pass_rate"]
TemplateForm = Literal["text", "turn", "history", "dialogue"]
"""What the text of a MessageTemplate is:

- `text`: the content of one message.
- `turn`: one turn as JSON, whose strings are templates. It may have content parts or tool calls.
- `history`: one Jinja expression, which gives a list of turns.
- `dialogue`: a template in which lines such as `user:` start the turns.
"""


class Sampling(Struct, frozen=True):
    samples: int = 1
    reducer: Reducer = "all"
    minimum_pass_rate: float | None = None


class Expression(Struct, frozen=True):
    """A CEL expression, and where its text starts."""

    text: str
    source: Source


class MessageTemplate(Struct, frozen=True):
    """A part of a prompt, which renders to one message or, in some forms, to several."""

    name: str
    """Its file's name, or else its role. CEL reads its variables as `input.NAME`."""
    role: Role | None
    """None for a lone text: that is the user's turn, or the system's if the case has turns of its own."""
    text: str
    syntax: Syntax
    source: Source
    inputs: dict[str, Expression] | None = None
    """The value of each variable. Without these, a variable is the case's field of the same name."""
    form: TemplateForm = "text"
    includes: tuple[tuple[str, str], ...] = ()
    """The name and the text of each file that it includes."""


class ToolHandler(Struct, frozen=True, omit_defaults=True):
    """How a tool answers: by running the user's code, or else from `returns`."""

    returns: Any = None
    """A value whose strings are templates over the case and `arguments`."""
    code: UserCode | None = None
    cache: bool = False
    """Whether the code's answers are cached like a model's."""
    literal: bool = False
    """Whether `returns` came from a case. That is data, so it is sent as it stands and never rendered."""


class Prompt(Struct, frozen=True, kw_only=True):
    """Everything that shapes a request, for a candidate or a judge."""

    parts: tuple[MessageTemplate, ...] = ()
    models: tuple[str, ...] = ()
    """Each is PROVIDER/MODEL, or an application's name."""
    parameters: dict[str, Any] = {}
    output_schema: dict[str, Any] | None = None
    structured_output: bool = True
    tools: tuple[Tool, ...] = ()
    tools_field: str | None = None
    """The field that holds each case's own tools, which then take the place of `tools`."""
    handlers: dict[str, ToolHandler] = {}
    """By the name of the tool. The tool loop runs only if there is at least one."""
    handler_sources: dict[str, Source] = {}
    """Where each handler is written. It is kept apart, so that moving a handler does not change it."""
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
    expressions: tuple[Expression, ...] = ()
    """Its CEL, with the place of each expression."""


class Case(Struct, frozen=True, omit_defaults=True):
    id: str
    digest: str
    """A digest of what is asked and expected. A new id, metadata or assertion does not change it."""
    source: Source
    fields: dict[str, Any]
    """Every field except `id` and `assertions`."""
    messages: tuple[Message, ...] = ()
    documents: tuple[Document, ...] = ()
    assertions: tuple[AssertionSpec, ...] = ()
    tools: tuple[Tool, ...] = ()
    """The tools in the field that the prompt's `tools_field` names."""
    handlers: dict[str, ToolHandler] = {}

    @property
    def variables(self) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in RESERVED_FIELDS}

    @property
    def metadata(self) -> dict[str, Any]:
        return self.fields.get("metadata") or {}

    def fields_with(self, shared: dict[str, Any]) -> dict[str, Any]:
        """The case as templates and expressions see it. Its own fields take precedence over a prompt's `vars`."""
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
    """Where the user's turns come from. Exactly one of `turns` and `user` is set."""

    turns: Expression | None = None
    user: SimulatedUser | None = None
    source: Source | None = None


class Calibration(Struct, frozen=True):
    """Compares one assertion's verdicts with people's labels."""

    assertion: str
    """The assertion's label."""
    label: Expression
    """True where people passed the case."""
    minimum: float | None = None


class Suite(Struct, frozen=True, kw_only=True):
    name: str
    source: Source
    argument: str
    """The path or ref that selects it on the command line."""
    version: str | None = None
    project: str | None = None
    description: str | None = None
    label: str | None = None
    """Tells apart the suites of a manifest with several prompts, or with parameters for each model.

    Each is named NAME[LABEL]. Where both the prompt and the model have a label, they are joined by a comma.
    """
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
    """Whether some of its cases were not selected for this run."""

    def all_assertions(self) -> list[AssertionSpec]:
        """The suite's own assertions, and then those of each case."""
        return [*self.assertions, *(spec for case in self.cases for spec in case.assertions)]
