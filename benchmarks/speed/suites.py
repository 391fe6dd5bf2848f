"""The suite that the workloads start from: one call a case, a substring check and a check of one JSON field."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from harness.files import git, write
from harness.loopback import provider

from speed.bench import Bench, Job
from speed.endpoint import INSTANT, Behaviour, prose, topic

SYSTEM = "You answer support tickets. Reply in JSON, with the ticket's `topic` and your `reply`."
CHECKS = [{"type": "contains", "value": "reply"}, {"type": "json_field", "field": "topic", "expected": "{{topic}}"}]
PROMPT = {
    "model": "local/candidate",
    "messages": [{"role": "system", "file": "system.txt"}, {"role": "user", "content": "{{question}}"}],
}
IN_FLIGHT = 64


def tickets(count: int) -> list[dict[str, Any]]:
    return [
        {"id": f"ticket-{number}", "question": f"Ticket {number}: {prose(-number, 120)}", "topic": topic(number)}
        for number in range(1, count + 1)
    ]


def write_project(bench: Bench, rows: list[dict[str, Any]], schema: Any = None, **changes: Any) -> Path:
    """`schema` is the output's. `changes` replace keys of the suite; None removes one."""
    suite = {
        "prompt": PROMPT | ({"output_schema": schema} if schema else {}),
        "dataset": {"file": "cases.jsonl"},
        "assertions": CHECKS,
        "verdict": {"passing_threshold": 0.9},
    } | changes
    files = {
        "promptjury.yaml": {"providers": {"local": provider(bench.endpoint.url)}},
        "evals/tickets.eval.yaml": yaml.safe_dump({key: value for key, value in suite.items() if value}),
        "evals/system.txt": SYSTEM,
        "evals/cases.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows),
    }
    write(folder := bench.new_folder(), files)
    return folder


def run_job(
    bench: Bench,
    cases: int,
    *flags: str,
    in_flight: int = IN_FLIGHT,
    behaviour: Behaviour = INSTANT,
    **changes: Any,
) -> Job:
    """`promptjury run` with its defaults: history, a cold cache and every report."""
    folder = write_project(bench, tickets(cases), **changes)
    return Job(bench.promptjury("run", "--concurrency", in_flight, *flags), folder, cases, behaviour)


def agent_job(bench: Bench, cases: int, **settings: Any) -> Job:
    """As `run_job`, with a tool that the model calls twice before it answers."""
    tool = {
        "name": "get_order",
        "parameters": {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]},
        "returns": {"id": "{{arguments.id}}", "status": "late"},
    }
    return run_job(bench, cases, prompt=PROMPT | {"tools": [tool]}, **settings)


def as_pull_request(bench: Bench, job: Job) -> Job:
    """The same job through the action, as a pull request from its folder's HEAD into `main`."""
    repository = "acme/app"
    base = {"sha": git(job.folder, "rev-parse", "main")}
    head = {"sha": git(job.folder, "rev-parse", "HEAD"), "repo": {"full_name": repository}}
    write(job.folder, {"event.json": {"pull_request": {"number": 1, "base": base, "head": head}}})
    env = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": bench.endpoint.url,
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": "event.json",
        "GITHUB_OUTPUT": "output.txt",
        "GITHUB_REPOSITORY": repository,
        "GITHUB_STEP_SUMMARY": "summary.md",
        "INPUT_COMMENT": "false",
        "INPUT_CONCURRENCY": str(IN_FLIGHT),
    }
    return replace(job, command=[bench.ours.program("promptjury-action")], env=env)
