"""`--dry-run`: the real runner, on a client that counts each live call instead of making it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from promptjury.calls.cache import Cache
from promptjury.calls.client import ModelClient
from promptjury.calls.pool import Connection, Pool
from promptjury.common.values import as_text, count
from promptjury.comparison.sampling import most_fresh_pairs
from promptjury.comparison.variants import BaseProjects
from promptjury.grading.definitions import models_needed
from promptjury.model.attempt import Attempt
from promptjury.model.messages import Reply, Request, Usage
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.model.suite import Case, Suite
from promptjury.model.transcript import total_cost
from promptjury.model.variant import Baseline, Variant
from promptjury.project.project import Project
from promptjury.providers import Provider
from promptjury.providers.errors import CallError
from promptjury.runner.plan import positions_of
from promptjury.runner.preparing import Plan, open_recordings
from promptjury.runner.progress import NoProgress
from promptjury.runner.runner import Runner, Services
from promptjury.storage.logs import Results
from promptjury.storage.store import FOLDER
from promptjury.targets.factory import most_calls

_CHARACTERS_PER_TOKEN = 4
_OUTPUT_TOKENS = 300
_JUDGE_INSTRUCTION_TOKENS = 400
_BINARY_DOCUMENT_TOKENS = 1500
_USUAL_FRESH_SHARE = 0.4
"""Of one plain run. benchmarks/gate.py measures it."""


@dataclass
class Estimate:
    calls: int = 0
    cached: int = 0
    """Calls that the cache or a recording answers."""
    judge_calls: int = 0
    """At most this many follow the calls to make. Whether a judge is reached depends on the reply."""
    further_steps: int = 0
    """At most this many follow in tool loops and conversations. The cost leaves them out."""
    cost_usd: Decimal | None = Decimal(0)
    usual_fresh_calls: int = 0
    """What a comparison's fresh samples take after a harmless edit, on a suite with some flaky cases."""
    usual_fresh_steps: int = 0
    """At most this many follow those in tool loops and conversations."""
    most_fresh_calls: int = 0
    """The most that `max_calls` lets them take."""

    @property
    def usual_calls(self) -> int:
        """All the calls of a usual run, with the judges', but with only the first call of each transcript."""
        return self.calls + self.judge_calls + self.usual_fresh_calls

    @property
    def most_calls(self) -> int:
        """No run makes more calls than this, apart from retries."""
        return self.calls + self.judge_calls + self.further_steps + self.most_fresh_calls

    def add_cost(self, provider: Provider, model: str, usage: Usage) -> None:
        self.cost_usd = total_cost([self.cost_usd, provider.price(model, usage)])

    def __str__(self) -> str:
        calls = f"Calls to make: {self.calls:,}"
        if self.judge_calls:
            calls += f", and up to {count(self.judge_calls, 'judge call')} on their replies"
        cost = "unknown; give the provider a `pricing`"
        if self.cost_usd is not None:
            cost = (
                f"${self.cost_usd:.4f} (at {_CHARACTERS_PER_TOKEN} characters a token, "
                f"and replies of `max_tokens` or else {_OUTPUT_TOKENS})"
            )
        lines = [calls, f"Calls cached: {self.cached:,}", f"Estimated cost: {cost}"]
        if self.further_steps:
            lines.append(
                f"Tool loops and conversations can add up to {count(self.further_steps, 'call')}, "
                "which this cost leaves out."
            )
        if self.most_fresh_calls:
            usual = count(self.usual_calls, "call")
            if steps := self.further_steps + self.usual_fresh_steps:
                usual = f"{self.usual_calls:,} to {count(self.usual_calls + steps, 'call')}"
            lines.append(
                f"With the comparison's fresh samples: usually about {usual} in all, "
                f"and at most {self.most_calls:,}. The cost leaves those samples out."
            )
        return "\n".join(lines)


@dataclass
class _CountingClient(ModelClient):
    estimate: Estimate = field(default_factory=Estimate)

    async def _send(self, connection: Connection, request: Request) -> Reply:
        self.estimate.calls += 1
        self.estimate.add_cost(connection.provider, request.model, _usage(request))
        raise CallError("not made in a dry run")


async def estimate_plans(plans: Sequence[Plan]) -> Estimate:
    estimate = Estimate()
    for plan in plans:
        await _add_plan(estimate, plan)
    return estimate


async def _add_plan(estimate: Estimate, plan: Plan) -> None:
    project = plan.project
    snapshots = [planned.snapshot for planned in plan.runs]
    replay, _ = open_recordings(project, plan.options, snapshots)
    client = _CountingClient(
        Pool(plan.options.concurrency), Cache(project.root / FOLDER), replay=replay, estimate=estimate
    )
    services = Services(project, client, BaseProjects(project), NoProgress())
    try:
        for run, snapshot in plan.runs:
            runner = await Runner.open(run, snapshot, Results(Path("/dev/null")), services)
            base_suite = _with_tool_loop_of(snapshot.baseline, snapshot.suite)
            differing = []
            for position in positions_of(run, snapshot):
                result = await runner.run_case(position, plan.options.cache)
                if not replay:
                    _add_later_calls(estimate, project, snapshot.suite, base_suite, result)
                if result.base and result.base.attempts:
                    differing.append(snapshot.suite.cases[position])
            if differing and not replay:
                _add_preference_calls(estimate, project, snapshot.suite, len(differing))
                if isinstance(snapshot.baseline, Variant):
                    _add_fresh_calls(estimate, run, snapshot.suite, base_suite, differing)
            estimate.cached += run.calls.cached + run.calls.replayed
    finally:
        await services.aclose()


def _with_tool_loop_of(baseline: Baseline | None, suite: Suite) -> Suite:
    """The baseline may take more steps than today's prompt does."""
    if not isinstance(baseline, Variant):
        return suite
    prompt = replace(suite.prompt, handlers=baseline.prompt.handlers, max_steps=baseline.prompt.max_steps)
    return replace(suite, prompt=prompt)


def _add_later_calls(estimate: Estimate, project: Project, suite: Suite, base_suite: Suite, result: CaseResult) -> None:
    """The calls that would follow the replies which the dry run did not get."""
    case = suite.cases[result.position]
    unanswered = _unanswered(result.attempts)
    estimate.further_steps += unanswered * (most_calls(suite, case) - 1)
    if result.base and (on_base := _unanswered(result.base.attempts)):
        unanswered += on_base
        estimate.further_steps += on_base * (most_calls(base_suite, case) - 1)
    asked = _usage(Request("", result.messages))
    usage = Usage(asked.input_tokens + asked.output_tokens + _JUDGE_INSTRUCTION_TOKENS, _OUTPUT_TOKENS)
    for judge in models_needed(suite, case) * unanswered:
        _add_judge_call(estimate, project, judge, usage)


def _unanswered(attempts: list[Attempt]) -> int:
    return sum(attempt.error is not None for attempt in attempts)


def _add_preference_calls(estimate: Estimate, project: Project, suite: Suite, cases: int) -> None:
    """The judge sees both outputs of each case, in both orders."""
    prefer = suite.gate.regression_rules.prefer
    judge = prefer and (prefer.provider_id or suite.default_judge)
    if judge:
        usage = Usage(2 * _OUTPUT_TOKENS + _JUDGE_INSTRUCTION_TOKENS, _OUTPUT_TOKENS)
        for _ in range(2 * cases):
            _add_judge_call(estimate, project, judge, usage)


def _add_judge_call(estimate: Estimate, project: Project, judge: str, usage: Usage) -> None:
    estimate.judge_calls += 1
    estimate.add_cost(project.provider(judge), judge.partition("/")[2], usage)


def _add_fresh_calls(estimate: Estimate, run: Run, suite: Suite, base_suite: Suite, differing: list[Case]) -> None:
    samples = run.sampling.samples
    judge_calls = [len(models_needed(suite, case)) for case in differing]
    further_steps = [max(most_calls(suite, case), most_calls(base_suite, case)) - 1 for case in differing]
    longest = 1 + max(further_steps) + max(judge_calls)
    most = 2 * most_fresh_pairs(run.gate.regression_rules, run.summary.total) * samples * longest
    plain_run = samples * (len(differing) + sum(judge_calls))
    estimate.most_fresh_calls += most
    usual = min(round(_USUAL_FRESH_SHARE * plain_run), most)
    estimate.usual_fresh_calls += usual
    estimate.usual_fresh_steps += min(round(_USUAL_FRESH_SHARE * samples * sum(further_steps)), most - usual)


def _usage(request: Request) -> Usage:
    characters = len(as_text(request.output_schema or "")) + len(request.embed or "")
    binary_documents = 0
    for message in request.messages:
        characters += len(message.content)
        for document in message.documents:
            if document.media_type.startswith("image/") or document.media_type == "application/pdf":
                binary_documents += 1
            else:
                characters += document.size
    input_tokens = characters // _CHARACTERS_PER_TOKEN + 1 + _BINARY_DOCUMENT_TOKENS * binary_documents
    max_tokens = request.parameters.get("max_tokens")
    return Usage(input_tokens, max_tokens if isinstance(max_tokens, int) else _OUTPUT_TOKENS)
