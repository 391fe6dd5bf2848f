"""`--dry-run`: the real runner, on a switchboard that counts each live call instead of making it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from promptjury.calls.client import ModelClient
from promptjury.common.values import as_text, count
from promptjury.model.messages import Reply, Request, Usage
from promptjury.providers import Provider
from promptjury.providers.errors import CallError
from promptjury.runner.plan import Planned
from promptjury.runner.runner import Runner, positions_of
from promptjury.storage.logs import Results

_CHARACTERS_A_TOKEN = 4
_OUTPUT_TOKENS = 300
_JUDGE_TOKENS = 400
_BINARY_DOCUMENT_TOKENS = 1500


@dataclass
class Estimate:
    calls: int = 0
    cached: int = 0
    """Or replayed."""
    judge_calls: int = 0
    """At most this many follow the calls to make: whether a judge is reached depends on the reply."""
    cost_usd: Decimal | None = Decimal(0)
    compares: bool = False

    def add_cost(self, provider: Provider, model: str, usage: Usage) -> None:
        cost = provider.price(model, usage)
        self.cost_usd = None if cost is None or self.cost_usd is None else self.cost_usd + cost

    def __str__(self) -> str:
        judges = f", and up to {count(self.judge_calls, 'judge call')} on their replies" if self.judge_calls else ""
        basis = f"at {_CHARACTERS_A_TOKEN} characters a token, and replies of `max_tokens` or else {_OUTPUT_TOKENS}"
        cost = "unknown; give the provider a `pricing`" if self.cost_usd is None else f"${self.cost_usd:.4f} ({basis})"
        flips = ["Each case that flips adds up to 16 calls, and their judges', to confirm it."] * self.compares
        return "\n".join(
            [
                f"Calls to make: {self.calls:,}{judges}",
                f"Calls cached: {self.cached:,}",
                f"Estimated cost: {cost}",
                *flips,
            ]
        )


class DrySwitchboard(ModelClient):
    estimate: Estimate

    async def _live(self, provider: Provider, request: Request) -> Reply:
        self.estimate.calls += 1
        self.estimate.add_cost(provider, request.model, _usage(request))
        raise CallError("not made in a dry run")


def _usage(request: Request) -> Usage:
    documents = [document for message in request.messages for document in message.documents]
    binary = [
        each for each in documents if each.media_type.startswith("image/") or each.media_type == "application/pdf"
    ]
    characters = sum(len(message.content) for message in request.messages) + len(as_text(request.output_schema or ""))
    characters += sum(each.size for each in documents if each not in binary)
    cap = request.parameters.get("max_tokens")
    return Usage(
        characters // _CHARACTERS_A_TOKEN + 1 + _BINARY_DOCUMENT_TOKENS * len(binary),
        cap if isinstance(cap, int) else _OUTPUT_TOKENS,
    )


async def estimate(planned: Sequence[Planned], switchboard: DrySwitchboard) -> Estimate:
    total = switchboard.estimate = Estimate(
        compares=any(snapshot.baseline and snapshot.baseline.prompt for _, snapshot in planned)
    )
    try:
        for run, snapshot in planned:
            runner = Runner(run, snapshot, Results(Path("/dev/null")), switchboard, None)
            for position in positions_of(run, snapshot):
                result = await runner.case(position, switchboard.options.cache)
                unseen = [
                    each
                    for each in (*result.attempts, *(result.base.attempts if result.base else ()))
                    if each.output is None
                ]
                prompt = _usage(Request("", result.messages))
                for judge in (
                    snapshot.suite.judges_of(snapshot.suite.cases[position]) * len(unseen) * (not switchboard.replay)
                ):
                    total.judge_calls += 1
                    usage = Usage(prompt.input_tokens + prompt.output_tokens + _JUDGE_TOKENS, _OUTPUT_TOKENS)
                    total.add_cost(switchboard.project.provider(judge), judge.partition("/")[2], usage)
            total.cached += run.calls.cached + run.calls.replayed
    finally:
        await switchboard.aclose()
    return total
