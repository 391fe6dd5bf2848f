"""promptjury and its peers on the same workloads."""

from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

from harness.markdown import verdict
from msgspec import json

from speed.bench import Bench, Counts, Figures, Job
from speed.endpoint import INSTANT, Behaviour
from speed.suites import IN_FLIGHT, run_job

PEERS = {"pydantic-evals": "with_pydantic_evals.py", "inspect-ai": "with_inspect_ai.py"}
SLOW_PEER = "inspect-ai"

TITLE = "Against the peers"
NOTE = (
    "Each case is one call with a 350-byte JSON reply, a substring check and a JSON field check; one in ten fails, and "
    "every tool's pass count is checked. promptjury writes its history, cache and six reports; a peer, its one log. "
    "The limit is the least time that the endpoint allows."
)
COLUMNS = ("Workload", "promptjury", *PEERS, "Target", "Result", "")


@dataclass(frozen=True)
class Workload:
    cases: int
    in_flight: int = IN_FLIGHT
    behaviour: Behaviour = INSTANT
    over_limit: float | None = None
    """The target, where the endpoint sets a limit. Elsewhere it is half the time of the fastest peer."""
    long: bool = False
    """The slow peer is left out unless it is asked for."""

    def __call__(self, bench: Bench) -> list[object]:
        cases = bench.scaled(self.cases)
        job = run_job(bench, cases, in_flight=self.in_flight, behaviour=self.behaviour)
        names = [name for name in bench.peers if name != SLOW_PEER or bench.slow_peer_everywhere or not self.long]
        ours, *theirs = bench.measure(job, *(self._as_peer(bench, name, job) for name in names))
        by_name = dict(zip(names, theirs, strict=True))
        cells = [by_name.get(name, "skipped") for name in PEERS]
        judged = self._against_limit(cases, ours) if self.over_limit else self._against_peers(ours, theirs)
        return [self._describe(cases), ours, *cells, *judged]

    def _as_peer(self, bench: Bench, name: str, job: Job) -> Job:
        program = Path(__file__).parents[1] / "peers" / PEERS[name]
        command = [bench.peers[name].program("python"), program, f"{bench.endpoint.url}/v1", str(self.in_flight)]
        return replace(job, command=command, counts=_counts)

    def _describe(self, cases: int) -> str:
        delay, rate = self.behaviour.delay, self.behaviour.rate
        replies = f"{delay * 1000:.0f} ms" if delay else "instant"
        return f"{cases:,} cases, {self.in_flight} in flight, {replies}" + (f", {rate} a second then 429" * bool(rate))

    def _against_limit(self, cases: int, ours: Figures) -> list[str]:
        delay, rate = self.behaviour.delay, self.behaviour.rate
        limit = max(ceil(cases / self.in_flight) * delay, (cases - rate) / rate + delay if rate else 0)
        return [
            f"at most {self.over_limit} × the limit of {limit:.1f} s, no case lost",
            f"{ours.seconds / limit:.2f} ×, {ours.lost} lost",
            verdict(ours.seconds <= self.over_limit * limit and not ours.lost),
        ]

    def _against_peers(self, ours: Figures, theirs: list[Figures]) -> list[str]:
        target = "at most 0.5 × the fastest peer; aim for 0.33"
        if not theirs:
            return [target, "no peer ran", ""]
        ratio = ours.seconds / min(figures.seconds for figures in theirs)
        return [target, f"{ratio:.2f} ×", verdict(ratio <= 0.5)]


def _counts(folder: Path) -> Counts:
    return json.decode((folder / "counts.json").read_bytes(), type=Counts)


ROWS = {
    "small": Workload(10),
    "large": Workload(1_000),
    "10k": Workload(10_000, long=True),
    "wide": Workload(2_048, 256, Behaviour(delay=0.5), over_limit=1.3, long=True),
    "throttled": Workload(1_000, behaviour=Behaviour(delay=0.2, rate=50), over_limit=1.1, long=True),
}
