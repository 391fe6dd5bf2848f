"""The calls that grading makes: to judges, to embedding models and to the user's code."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from promptjury.calls.caller import Caller
from promptjury.calls.client import Response, Usable
from promptjury.calls.recording import NotRecorded
from promptjury.common.tasks import together
from promptjury.common.values import digest
from promptjury.grading.errors import GradingError, Unavailable
from promptjury.grading.json_schema import Schema
from promptjury.model.code import UserCode
from promptjury.model.grades import JudgeCall
from promptjury.model.messages import Reply, Request
from promptjury.model.suite import Prompt
from promptjury.providers.errors import CallError, Halted, Rejected

T = TypeVar("T")


@dataclass(frozen=True)
class Verdict(Generic[T]):
    """What a judge's reply says."""

    value: T
    reasoning: str | None = None


ReadVerdict = Callable[[str], Verdict[T]]
"""Takes the text of a judge's reply. Raises GradingError if it holds no usable verdict."""


class NamedJudge(NamedTuple):
    """One of the suite's `judges`, which expressions read by its alias."""

    prompt: Prompt
    schema: Schema | None

    @classmethod
    def of(cls, prompt: Prompt) -> "NamedJudge":
        return cls(prompt, Schema(prompt.output_schema) if prompt.output_schema else None)


class Judges:
    """Serves one attempt. A request that its assertions make twice is sent once."""

    def __init__(
        self,
        default_model: str | None = None,
        caller: Caller | None = None,
        named: Mapping[str, NamedJudge] | None = None,
    ) -> None:
        self.named = named or {}
        self.verdicts: dict[str, Any] = {}
        """By alias, the result or the error of each named judge that has run."""
        self.calls: list[JudgeCall] = []
        """The model calls that were made through this object."""
        self.halts: list[str] = []
        """The reasons, if any, why no further call can be made."""
        self.not_recorded: list[str] = []
        """The judges, if any, whose reply the recording lacks."""
        self._caller = caller
        self._default_model = default_model
        self._responses: dict[str, Response] = {}

    def for_assertion(self) -> "Judges":
        """The same judges, with a list of `calls` for one assertion alone."""
        judges = copy(self)
        judges.calls = []
        return judges

    def for_other_output(self) -> "Judges":
        """The same judges and `calls`, without the verdicts that the named judges gave on another output."""
        judges = copy(self)
        judges.verdicts = {}
        return judges

    async def ask(
        self, name: str, model: str | None, request: Request, read: ReadVerdict[T], *, rubric: str | None = None
    ) -> Verdict[T]:
        """Asks `model`, or else the default judge. A reply that `read` refuses is an error, and is not cached."""
        model = model or self._default_model
        if not model:
            raise Unavailable("this judge has no model; give it a `provider_id`")
        try:
            reply, call = await self._call(name, model, request, partial(_is_usable, read))
        except CallError as error:
            raise GradingError(f"the judge's call failed: {error}{_remedy(error, request)}") from None
        call.rubric = rubric
        verdict = _read_reply(read, reply)
        call.reasoning = verdict.reasoning
        return verdict

    async def embed(self, model: str, texts: Sequence[str]) -> list[tuple[float, ...]]:
        distinct = list(dict.fromkeys(texts))
        try:
            results = await together([self._call("embedding", model, Request("", (), embed=text)) for text in distinct])
        except CallError as error:
            raise GradingError(f"the embedding model's call failed: {error}") from None
        by_text = {text: reply.embedding for text, (reply, _) in zip(distinct, results, strict=True)}
        return [by_text[text] for text in texts]

    async def run_code(self, code: UserCode, value: Any) -> Any:
        try:
            return await self._require_caller().run_code(code, value, role="assertion")
        except CallError as error:
            raise GradingError(f"the code failed: {error}") from None

    async def _call(
        self, name: str, model: str, request: Request, usable: Usable | None = None
    ) -> tuple[Reply, JudgeCall]:
        caller = self._require_caller()
        key = digest([model, request])
        asked_before = key in self._responses
        if not asked_before:
            try:
                full_name = caller.project.full_name(model)
                self._responses[key] = await caller.ask(full_name, request, role=f"judge {name}", usable=usable)
            except Halted as halt:
                self.halts.append(str(halt))
                raise
            except NotRecorded:
                self.not_recorded.append(name)
                raise
        reply, origin = self._responses[key]
        call = JudgeCall(
            name=name,
            model=model,
            reply=reply.text,
            usage=reply.usage,
            cost_usd=Decimal(0) if asked_before else reply.cost_usd,
            latency_ms=reply.latency_ms,
            origin=origin,
        )
        self.calls.append(call)
        return reply, call

    def _require_caller(self) -> Caller:
        if self._caller is None:
            raise Unavailable("no model can be called here; a metric declares its model in a `JudgeModel` field")
        return self._caller


def _read_reply(read: ReadVerdict[T], reply: Reply) -> Verdict[T]:
    if reply.finish_reason == "length":
        raise GradingError("the judge's reply was cut off at the token limit; raise its `max_tokens`")
    if reply.fault:
        raise GradingError(f"the judge gave no verdict: {reply.fault}")
    if reply.finish_reason == "refusal":
        raise GradingError("the judge refused to give a verdict")
    return read(reply.text)


def _is_usable(read: ReadVerdict[Any], reply: Reply) -> bool:
    try:
        _read_reply(read, reply)
    except GradingError:
        return False
    return True


def _remedy(error: CallError, request: Request) -> str:
    if isinstance(error, Rejected) and request.output_schema:
        return ". If its server cannot give structured output, set `structured_output: false` on the judge"
    return ""
