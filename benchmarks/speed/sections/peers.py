"""promptjury and its peers on the same workloads."""

from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

from harness.files import write
from harness.markdown import verdict
from msgspec import json

from speed.bench import Bench, Counts, Figures, Job
from speed.endpoint import INSTANT, Behaviour
from speed.promptfoo import promptfoo_counts, promptfoo_files
from speed.suites import IN_FLIGHT, agent_job, run_job

PEERS = ("pydantic-evals", "inspect-ai", "promptfoo")
FASTEST_PEER = "pydantic-evals"
SHARE_OF_PEERS_TIME = 0.33

TITLE = "Against the peers"
NOTE = (
    "Each case is one call with a 350-byte JSON reply, a substring check and a JSON field check; one in ten fails, and "
    "every tool's pass count is checked. promptjury writes its history, cache and six reports; a peer, its one log. "
    "The limit is the least time that the endpoint allows."
)
COLUMNS = ("Workload", "promptjury", *PEERS, "Target", "Result", "")

_PROGRAMS = Path(__file__).parents[1] / "peers"


@dataclass(frozen=True)
class Workload:
    cases: int
    in_flight: int = IN_FLIGHT
    behaviour: Behaviour = INSTANT
    over_limit: float | None = None
    """The target, where the endpoint sets a limit. Elsewhere the target is a share of the fastest peer's time."""
    is_long: bool = False
    """The slow peers are left out unless they are asked for."""
    is_agent: bool = False

    def __call__(self, bench: Bench) -> list[object]:
        cases = bench.scaled(self.cases)
        make_job = agent_job if self.is_agent else run_job
        job = make_job(bench, cases, in_flight=self.in_flight, behaviour=self.behaviour)
        names = [name for name in bench.peers if self._is_measured(bench, name)]
        ours, *theirs = bench.measure(job, *(self._as_peer(bench, name, job) for name in names))
        by_name = dict(zip(names, theirs, strict=True))
        cells = [by_name.get(name, "skipped") for name in PEERS]
        judged = self._against_limit(cases, ours) if self.over_limit else self._against_peers(ours, theirs)
        return [self._describe(cases), ours, *cells, *judged]

    def _is_measured(self, bench: Bench, peer: str) -> bool:
        if peer == "promptfoo" and self.is_agent:  # its chat provider runs tools, but does not call the model again
            return False
        return peer == FASTEST_PEER or bench.slow_peers_everywhere or not self.is_long

    def _as_peer(self, bench: Bench, name: str, job: Job) -> Job:
        url = f"{bench.endpoint.url}/v1"
        if name == "promptfoo":
            return self._as_promptfoo(bench, url, job)
        program = f"with_{name.replace('-', '_')}.py"
        arguments = [url, str(self.in_flight)]
        if self.is_agent and name == "pydantic-evals":
            program = f"agent_{program}"
        elif self.is_agent:
            arguments.append("agent")
        command = [bench.peers[name].program("python"), _PROGRAMS / program, *arguments]
        return replace(job, command=command, counts=_counts)

    def _as_promptfoo(self, bench: Bench, url: str, job: Job) -> Job:
        folder = bench.new_folder()
        write(folder, promptfoo_files(job.folder, url))
        flags = ["--max-concurrency", str(self.in_flight), "--output", "out.json", "--no-table", "--no-progress-bar"]
        env = {
            "PROMPTFOO_CONFIG_DIR": "state",
            "PROMPTFOO_DISABLE_TELEMETRY": "1",
            "PROMPTFOO_DISABLE_UPDATE": "1",
            "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",
        }
        command = [bench.peers["promptfoo"].program("promptfoo"), "eval", *flags]
        return replace(job, command=command, folder=folder, env=env, counts=promptfoo_counts)

    def _describe(self, cases: int) -> str:
        behaviour = self.behaviour
        words = [f"{cases:,} three-step cases" if self.is_agent else f"{cases:,} cases", f"{self.in_flight} in flight"]
        words.append(f"{behaviour.delay * 1000:.0f} ms" if behaviour.delay else "instant")
        if behaviour.rate:
            words.append(f"{behaviour.rate} a second then 429")
        if not behaviour.allows_burst:
            words.append("no burst")
        return ", ".join(words)

    def _against_limit(self, cases: int, ours: Figures) -> list[str]:
        behaviour = self.behaviour
        limit = ceil(cases / self.in_flight) * behaviour.delay
        if behaviour.rate:
            limit = max(limit, (cases - behaviour.bucket_size) / behaviour.rate + behaviour.delay)
        return [
            f"at most {self.over_limit} × the limit of {limit:.1f} s, no case lost",
            f"{ours.seconds / limit:.2f} ×, {ours.lost} lost",
            verdict(ours.seconds <= self.over_limit * limit and not ours.lost),
        ]

    def _against_peers(self, ours: Figures, theirs: list[Figures]) -> list[str]:
        target = f"at most {SHARE_OF_PEERS_TIME} × the fastest peer"
        if not theirs:
            return [target, "no peer ran", ""]
        ratio = ours.seconds / min(figures.seconds for figures in theirs)
        return [target, f"{ratio:.2f} ×", verdict(ratio <= SHARE_OF_PEERS_TIME)]


def _counts(folder: Path) -> Counts:
    return json.decode((folder / "counts.json").read_bytes(), type=Counts)


ROWS = {
    "small": Workload(10),
    "large": Workload(1_000),
    "10k": Workload(10_000, is_long=True),
    "agent": Workload(1_000, is_long=True, is_agent=True),
    "wide": Workload(2_048, 256, Behaviour(delay=0.5), over_limit=1.15, is_long=True),
    "throttled": Workload(1_000, behaviour=Behaviour(delay=0.2, rate=50), over_limit=1.1, is_long=True),
    "no-burst": Workload(
        1_000, behaviour=Behaviour(delay=0.2, rate=50, allows_burst=False), over_limit=1.2, is_long=True
    ),
}
