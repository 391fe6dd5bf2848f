"""The one object that every metric gets: the output, and all the evidence around it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import msgspec

from promptjury.common.values import quote
from promptjury.grading.errors import BadAnswer, Unavailable
from promptjury.grading.json_schema import Schema
from promptjury.grading.json_text import read_json
from promptjury.model.grades import JudgeCall
from promptjury.model.messages import Document, Message, Reply, Request, Usage


class Panel(Protocol):
    """The judges that one attempt can call. Both methods raise GradingError where a judge gives no usable reply."""

    @property
    def aliases(self) -> Collection[str]: ...

    async def ask(self, name: str, model: str | None, request: Request, context: "Context") -> Reply:
        """Send a request to `model` (default: `defaults.judge`), and note the call in the context."""

    async def consult(self, alias: str, context: "Context") -> Any:
        """The result of one of the suite's judges."""


@dataclass
class Context:
    output: str
    variables: dict[str, Any] = field(default_factory=dict, kw_only=True)
    """The case's fields, over the prompt's `vars`."""
    rendered_input: str = field(default="", kw_only=True)
    """The rendered prompt."""
    messages: tuple[Message, ...] = field(default=(), kw_only=True)
    """The whole conversation, as sent."""
    documents: tuple[Document, ...] = field(default=(), kw_only=True)
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict, kw_only=True)
    """The values of each prompt file's variables."""
    provider: str | None = field(default=None, kw_only=True)
    """PROVIDER/MODEL, or an application's name."""
    reply: Reply = field(default=Reply(""), kw_only=True)
    """Tool calls, metadata, finish reason, usage, cost and latency."""
    output_schema: Schema | None = field(default=None, kw_only=True)
    panel: Panel | None = field(default=None, kw_only=True)
    judge_calls: list[JudgeCall] = field(default_factory=list, init=False)
    """Those of the assertion that is being graded."""
    verdicts: dict[str, Any] = field(default_factory=dict, init=False)
    """By alias, the result or the error of each judge that has run for this attempt."""

    @cached_property
    def json(self) -> Any:
        """The output as JSON, plain or fenced. Raises BadAnswer."""
        try:
            return read_json(self.output)
        except ValueError as error:
            cause = "it was cut off at the token limit" if self.truncated else error
            raise BadAnswer(f"the output is not JSON ({cause}): {quote(self.output)}") from None

    @property
    def value(self) -> Any:
        """`output` as expressions and templates see it: parsed where the prompt has an output schema."""
        return self.json if self.output_schema else self.output

    @property
    def truncated(self) -> bool:
        return self.reply.finish_reason == "length"

    @property
    def judges(self) -> Panel:
        if self.panel is None:
            raise Unavailable("no judge can be called here")
        return self.panel

    @cached_property
    def response(self) -> dict[str, Any]:
        """The reply's figures as JSON. One that the provider did not give is null."""
        reply = self.reply
        tokens = msgspec.structs.asdict(reply.usage) if reply.usage else dict.fromkeys(Usage.__struct_fields__)
        return tokens | {
            "total_tokens": reply.usage and reply.usage.input_tokens + reply.usage.output_tokens,
            "metadata": reply.metadata,
            "tool_calls": [msgspec.structs.asdict(call) for call in reply.tool_calls],
            "finish_reason": reply.finish_reason,
            "latency_ms": reply.latency_ms or None,
            "cost_usd": None if reply.cost_usd is None else float(reply.cost_usd),
        }
