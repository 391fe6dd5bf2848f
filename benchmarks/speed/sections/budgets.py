"""The targets that need no peer."""

from harness.markdown import verdict

from speed.bench import Bench, Job
from speed.endpoint import Behaviour
from speed.suites import run_job, tickets, write_project

TITLE = "Budgets"
NOTE = "Installed size counts every package's files and bytecode, less pip and setuptools."
COLUMNS = ("Workload", "Result", "Target", "")


def cached(bench: Bench) -> list[object]:
    bench.prepare(job := run_job(bench, bench.scaled(1_000)))
    [figures] = bench.measure(job)
    met = not figures.calls and figures.seconds < 1.2
    return [
        f"{job.cases:,} cases, all cached",
        f"{figures}, {figures.calls} calls",
        "no call; under 1.2 s",
        verdict(met),
    ]


def steady(bench: Bench) -> list[object]:
    few, many = bench.scaled(10_000), bench.scaled(100_000)
    smaller, larger = bench.measure(run_job(bench, few), run_job(bench, many))
    before, after = smaller.seconds / few, larger.seconds / many
    return [
        f"{many:,} cases",
        f"{larger}; {after * 1000:.2f} ms a case against {before * 1000:.2f}, {after / before:.2f} ×",
        f"time a case at most 1.2 × that of {few:,}; under 500 MB",
        verdict(after <= 1.2 * before and larger.megabytes < 500),
    ]


def long_replies(bench: Bench) -> list[object]:
    [figures] = bench.measure(job := run_job(bench, bench.scaled(5_000), behaviour=Behaviour(reply_bytes=50_000)))
    return [f"{job.cases:,} cases with 50 kB replies", figures, "under 300 MB", verdict(figures.megabytes < 300)]


def _start_up(bench: Bench, argument: str, what: str, seconds: float) -> list[object]:
    [figures] = bench.measure(Job(bench.promptjury(argument), write_project(bench, tickets(10))))
    return [what, figures, f"at most {seconds} s", verdict(figures.seconds <= seconds)]


def size(bench: Bench) -> list[object]:
    ours = bench.ours.megabytes()
    others = "".join(f"; {name} {peer.megabytes():.0f} MB" for name, peer in bench.peers.items())
    return ["installed size", f"{ours:.1f} MB{others}", "under 110 MB", verdict(ours < 110)]


ROWS = {
    "cached": cached,
    "100k": steady,
    "long-replies": long_replies,
    "help": lambda bench: _start_up(bench, "--help", "`--help`", 0.2),
    "validate-small": lambda bench: _start_up(bench, "validate", "`validate`, 10 cases", 0.6),
    "size": size,
}
