"""Everything else, at its usual size and at ten times that."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from harness.files import commit, git, write
from PIL import Image

from speed.bench import Bench, Figures, Job
from speed.endpoint import prose
from speed.promptfoo import promptfoo_files
from speed.suites import CHECKS, IN_FLIGHT, SYSTEM, as_pull_request, run_job, tickets, write_project

TITLE = "Everything else"
NOTE = "Replies are instant. Growth past 10 × would mean that the cost of an item rises with their number."
COLUMNS = ("Workload", "Usual size", "Result", "Ten times that", "Result", "Growth")

EXPRESSIONS = [
    "output.topic == case.topic",
    "has(output.reply) && !has(output.error)",
    "size(output.reply) > 100 && size(output.reply) < 1000",
    "output.topic in ['refund', 'charge', 'parcel', 'access', 'others']",
    "output.reply.matches('^[a-z ]+$')",
    "!output.reply.lowerAscii().contains('as an ai model')",
    "output.reply.split(' ').all(word, size(word) < 20)",
    "output.reply.split(' ').filter(word, size(word) > 3).map(word, size(word)).exists(length, length > 4)",
    "case.question.startsWith('Ticket') ? output.reply != '' : false",
    "response.finish_reason == 'stop' && response.latency_ms < 60000.0",
]
EVALUATE = """
import sys, promptjury
check = {"type": "json_field", "field": "n", "expected": 0}
passed = sum(promptjury.evaluate('{"n": %d}' % n, check).passed for n in range(int(sys.argv[1])))
sys.exit(passed != 1)
"""


@dataclass(frozen=True)
class Feature:
    what: str
    size: int
    job: Callable[[Bench, int], Job]
    unit: str = "cases"

    def __call__(self, bench: Bench) -> list[object]:
        size = bench.scaled(self.size)
        usual, larger = bench.measure(self.job(bench, size), self.job(bench, 10 * size))
        growth = f"{larger.seconds / usual.seconds:.1f} ×"
        return [self.what, f"{size:,} {self.unit}", _shown(usual), f"{10 * size:,}", _shown(larger), growth]


def _shown(figures: Figures) -> str:
    return f"{figures}, {figures.calls:,} calls" if figures.calls else str(figures)


def cel(bench: Bench, cases: int) -> Job:
    checks = [{"kind": "expression", "label": f"rule_{n}", "expression": text} for n, text in enumerate(EXPRESSIONS)]
    properties = {name: {"type": "string"} for name in ("topic", "reply", "error")}
    schema = {"type": "object", "properties": properties, "required": ["topic", "reply"]}
    return run_job(bench, cases, schema=schema, assertions=checks)


def judges(bench: Bench, cases: int) -> Job:
    judge = {"type": "rubric_judge", "provider_id": "local/judge"}
    return run_job(
        bench, cases, assertions=[*CHECKS, judge | {"template": "relevance"}, judge | {"template": "safety"}]
    )


def documents(bench: Bench, cases: int) -> Job:
    rows = [row | {"documents": [f"{row['id']}.txt", f"{row['id']}.jpg"]} for row in tickets(cases)]
    folder = write_project(bench, rows)
    for number, row in enumerate(rows):
        text, photo = (folder / "evals" / name for name in row["documents"])
        text.write_text(prose(number, 20_000))
        Image.frombytes("RGB", (80, 60), Random(number).randbytes(14_400)).resize((1024, 768)).save(photo)
    return Job(bench.promptjury("run", "--concurrency", IN_FLIGHT), folder, cases)


def inline(bench: Bench, cases: int) -> Job:
    folder = write_project(bench, [], dataset=None, cases=tickets(cases))
    return Job(bench.promptjury("run", "--concurrency", IN_FLIGHT), folder, cases)


def validate(bench: Bench, cases: int) -> Job:
    return Job(bench.promptjury("validate"), write_project(bench, tickets(cases)))


def baseline(bench: Bench, cases: int) -> Job:
    job = run_job(bench, cases, "--baseline", "main")
    commit(job.folder)
    write(job.folder, {"evals/system.txt": f"{SYSTEM} Be brief."})
    return job


def action(bench: Bench, cases: int) -> Job:
    job = baseline(bench, cases)
    git(job.folder, "switch", "--quiet", "--create", "change")
    git(job.folder, "commit", "--quiet", "--all", "--message=Edit")
    return as_pull_request(bench, job)


def convert(bench: Bench, cases: int) -> Job:
    folder = bench.new_folder()
    write(folder, promptfoo_files(write_project(bench, tickets(cases)), bench.endpoint.url))
    return Job(bench.promptjury("convert", "promptfooconfig.json"), folder)


def render(bench: Bench, cases: int) -> Job:
    return Job(bench.promptjury("render", "evals/tickets.eval.yaml"), write_project(bench, tickets(cases)))


def merge(bench: Bench, cases: int) -> Job:
    folder, shards = write_project(bench, tickets(cases)), min(4, cases)
    for shard in range(1, shards + 1):
        bench.prepare(Job(bench.promptjury("run", "--shard", f"{shard}/{shards}", "--out", f"shards/{shard}"), folder))
    shutil.rmtree(folder / ".promptjury")
    return Job(bench.promptjury("merge", "shards"), folder, cases)


def report(bench: Bench, cases: int) -> Job:
    bench.prepare(job := run_job(bench, cases))
    shutil.rmtree(job.folder / "promptjury-report")
    return replace(job, command=bench.promptjury("report", "latest"))


def history(bench: Bench, runs: int) -> Job:
    """The past runs are copies of one real run, under earlier ids."""
    bench.prepare(job := run_job(bench, 20, "--cache", "refresh"))
    [real] = (job.folder / ".promptjury/runs").iterdir()
    for number in range(runs - 1):
        copy = shutil.copytree(real, real.with_name(f"20200101-000000-{number:06x}"))
        (copy / "1/run.json").write_text((real / "1/run.json").read_text().replace(real.name, copy.name))
    return job


def listing(bench: Bench, runs: int) -> Job:
    return Job(bench.promptjury("runs", "--limit", runs), history(bench, runs).folder)


def api_run(bench: Bench, cases: int) -> Job:
    code = f"import sys, promptjury; sys.exit(promptjury.run(concurrency={IN_FLIGHT}).exit_code)"
    return replace(run_job(bench, cases), command=[bench.ours.program("python"), "-c", code])


def api_evaluate(bench: Bench, calls: int) -> Job:
    return Job([bench.ours.program("python"), "-c", EVALUATE, str(calls)], bench.new_folder())


ROWS = {
    "plain": Feature("the plain suite, for comparison", 200, run_job),
    "cel": Feature(f"{len(EXPRESSIONS)} CEL expressions a case", 200, cel),
    "judges": Feature("two rubric judges a case", 200, judges),
    "sampling": Feature("five samples a case", 200, lambda bench, cases: run_job(bench, cases, "--samples", "5")),
    "documents": Feature("a 20 kB text and a 1024 × 768 JPEG a case", 50, documents),
    "inline": Feature("cases inline in the YAML", 500, inline),
    "validate": Feature("`validate`", 1_000, validate),
    "baseline": Feature("`--baseline`, neither side cached", 200, baseline),
    "convert": Feature("`convert` of a promptfoo config", 200, convert),
    "render": Feature("`render`", 200, render),
    "merge": Feature("`merge` of four shards", 1_000, merge),
    "report": Feature("`report` of a stored run", 1_000, report),
    "history": Feature("20 cases, with a long history", 100, history, "runs"),
    "listing": Feature("`runs`, listing them all", 100, listing, "runs"),
    "action": Feature("the action on a pull request, with no comment", 200, action),
    "api-run": Feature("`promptjury.run`", 200, api_run),
    "api-evaluate": Feature("`promptjury.evaluate`", 1_000, api_evaluate, "calls"),
}
