"""Agents, scores and applications, through the command line, the action and the Python API."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.files import commit, git, write

from speed.bench import Bench, Job
from speed.endpoint import prose
from speed.suites import CHECKS, IN_FLIGHT, agent_job, as_pull_request, run_job, tickets, write_project

TITLE = "Each interface"
NOTE = "Replies are instant. Each cell has the time at the usual size, and at ten times that."
COLUMNS = ("Workload", "Usual size", "Command line", "Action", "Python API")

APPLICATION = """
import json

def answer(case):
    number = int(case["id_number"])
    return json.dumps({"topic": case["topic"] if number % 10 else "others", "reply": "VERSION"})
"""
CHECKER = """
import sys

for line in sys.stdin:
    print('{"passed": true}', flush=True)
"""
BUILDER = "def build(case):\n    return case['question']\n"


@dataclass(frozen=True)
class Feature:
    what: str
    job: Callable[[Bench, int], Job]
    size: int = 200
    compares: bool = False
    """Its folder is a git repository already, with a change to compare with `main`."""

    def __call__(self, bench: Bench) -> list[object]:
        size = bench.scaled(self.size)
        usual = bench.measure(*self._each_interface(bench, size))
        larger = bench.measure(*self._each_interface(bench, 10 * size))
        cells = [f"{few.seconds:.2f} s; {many.seconds:.2f} s" for few, many in zip(usual, larger, strict=True)]
        return [self.what, f"{size:,} cases", *cells]

    def _each_interface(self, bench: Bench, cases: int) -> list[Job]:
        job = self.job(bench, cases)
        if not self.compares:
            commit(job.folder)
        baseline = "main" if self.compares else None
        call = f"promptjury.run(concurrency={IN_FLIGHT}, baseline={baseline!r})"
        code = f"import sys, promptjury; sys.exit({call}.exit_code)"
        api = replace(job, command=[bench.ours.program("python"), "-c", code])
        return [job, as_pull_request(bench, job), api]


def with_rows(bench: Bench, cases: int, extra: Callable[[int], dict], *flags: str, **changes: object) -> Job:
    rows = [row | extra(number) for number, row in enumerate(tickets(cases), start=1)]
    folder = write_project(bench, rows, **changes)
    return Job(bench.promptjury("run", "--concurrency", IN_FLIGHT, *flags), folder, cases)


def trajectory(bench: Bench, cases: int) -> Job:
    expected = [{"name": "get_order"}, {"name": "get_order"}]
    check = {"type": "trajectory", "expected": expected, "match": "unordered", "arguments": "ignore"}
    return agent_job(bench, cases, assertions=[*CHECKS, check])


def conversation(bench: Bench, cases: int) -> Job:
    turns = {"turns": ["Are you sure?", "Please check again."]}
    return with_rows(bench, cases, lambda _: turns, conversation={"turns": "case.turns"})


def similarity(bench: Bench, cases: int) -> Job:
    methods = [{"method": "levenshtein"}, {"method": "rouge_l"}, {"model": "local/embedder"}]
    checks = [{"type": "similar", "value": "{{reference}}", "threshold": 0, **method} for method in methods]
    return with_rows(bench, cases, lambda number: {"reference": prose(number + 7, 300)}, assertions=CHECKS + checks)


def retrieval(bench: Bench, cases: int) -> Job:
    check = {"type": "retrieval", "retrieved": "case.found", "relevant": "case.relevant", "threshold": 0}
    checks = [check | {"measure": measure} for measure in ("ndcg", "map", "mrr")]

    def rankings(number: int) -> dict:
        return {"found": [f"d{number + rank}" for rank in range(20)], "relevant": [f"d{number + 3}", f"d{number + 9}"]}

    return with_rows(bench, cases, rankings, assertions=CHECKS + checks)


def user_code(bench: Bench, cases: int) -> Job:
    check = {"type": "command", "command": [sys.executable, "check.py"], "persistent": True}
    prompt = {"model": "local/candidate", "function": "build:build"}
    job = run_job(bench, cases, prompt=prompt, assertions=[*CHECKS, check])
    write(job.folder, {"check.py": CHECKER, "build.py": BUILDER})
    return job


def stored_outputs(bench: Bench, cases: int) -> Job:
    def labelled(number: int) -> dict:
        is_good = number % 10 > 0
        return {"answer": f"{'reply' if is_good else 'none'} {prose(number, 300)}".strip(), "good": is_good}

    check = {"type": "regex", "label": "answered", "value": "^reply"}
    calibration = {"assertion": "answered", "label": "case.good"}
    return with_rows(
        bench, cases, labelled, prompt=None, output="case.answer", assertions=[check], calibration=calibration
    )


def application(bench: Bench, cases: int) -> Job:
    job = with_rows(bench, cases, lambda number: {"id_number": number}, "--baseline", "main", prompt=None, target="app")
    providers = {"app": {"type": "python", "function": "app:answer"}}
    write(job.folder, {"promptjury.yaml": {"providers": providers}, "app.py": APPLICATION})
    commit(job.folder)
    git(job.folder, "switch", "--quiet", "--create", "change")
    write(job.folder, {"app.py": APPLICATION.replace("VERSION", "edited")})
    git(job.folder, "commit", "--quiet", "--all", "--message=Edit")
    return job


ROWS = {
    "tools": Feature("a three-step tool loop, with `trajectory`", trajectory),
    "conversation": Feature("a conversation of three turns", conversation),
    "similar": Feature("`similar` by all three methods", similarity),
    "retrieval": Feature("three `retrieval` measures", retrieval),
    "user-code": Feature("a prompt function and a `command` assertion", user_code),
    "stored": Feature("stored outputs, with calibration", stored_outputs),
    "application": Feature("a Python application against the base's code", application, compares=True),
}
