import json
import random
import resource
import signal
import threading
from collections import Counter

import pytest
from support.model_server import Fail

CASES = [{"id": f"c{n}", "q": f"{'no' if n % 10 == 0 else 'ok'} {n}"} for n in range(40)]


def stall_after(project, answered):
    """Answer so many calls and hang on the rest. Gives an event for the first hang, and one that ends it."""
    stalled, released, numbers = threading.Event(), threading.Event(), iter(range(10**6))

    def answer(call):
        if next(numbers) >= answered and not released.is_set():
            stalled.set()
            released.wait(60)
        return call.last if call["model"] == "m" else {"score": 90}

    project.server.answer = answer
    return stalled, released


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_leaves_partial_reports_and_a_run_to_resume(project, number, code):
    stalled, released = stall_after(project, 15)
    project.suite(cases=CASES, verdict={"passing_threshold": 0.9})
    process = project.spawn("run", "--concurrency", 1)
    assert stalled.wait(60)
    process.send_signal(number)
    _, err = process.communicate(timeout=30)
    released.set()
    (run,) = json.loads(project.read("promptjury-report/results.json"))["runs"]
    assert (process.returncode, run["status"], run["summary"]["total"], len(run["results"])) == (
        code,
        "inconclusive",
        40,
        15,
    )
    assert "Traceback" not in err and "<error" in project.read("promptjury-report/junit.xml")
    assert (project.run("--resume", run["id"]).code, len(project.server.calls)) == (0, 41)


@pytest.mark.parametrize("answered", [0, 7, 50])
def test_after_a_kill_resuming_repeats_no_finished_call(project, answered):
    stalled, released = stall_after(project, answered)
    checks = [{"type": "contains", "value": "ok"}, {"type": "rubric_judge", "rubric": "Good."}]
    for name in "ab":
        project.suite(name, cases=CASES[:10], assertions=checks, sampling={"samples": 2})
    process = project.spawn("run", "--concurrency", 1, "--cache", "off")
    assert stalled.wait(60)
    process.kill()
    process.communicate()
    released.set()
    for log in project.root.glob(".promptjury/runs/*/**/*.jsonl"):
        log.write_bytes(log.read_bytes() + b'{"torn')
    project.write("evals/a.eval.yaml", "edited: since")
    assert (watched := project.cli("watch", "latest")).code == 3 and "--resume" in watched.out
    outcome = project.run("--resume", "latest")
    assert [run["summary"]["passed"] for run in outcome.report["runs"]] == [9, 9]
    assert len(project.server.calls) == 2 * 10 * 2 * 2 + 1


@pytest.mark.parametrize("room", [100, 12_000, 40_000])
def test_a_full_disk_gives_a_clear_error_and_corrupts_nothing(project, room):
    project.suite(cases=CASES, verdict={"passing_threshold": 0.9})
    outcome = project.process("run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert outcome.code == 3 and "File too large" in outcome.err and "Traceback" not in outcome.err
    assert not list(project.root.rglob("*.tmp"))
    started = json.loads(project.cli("runs", "--format", "json").out)
    assert project.run(*["--resume", "latest"] * len(started)).run["summary"]["passed"] == 36


def test_a_call_that_never_answers_is_one_error_in_a_finished_report(project):
    released = threading.Event()
    project.server.answer = lambda call: (call.last == "ok 7" and released.wait(60)) or call.last
    project.configure({"timeout": 2, "max_retries": 0})
    project.suite(cases=CASES[1:10])
    outcome = project.run()
    released.set()
    assert Counter(outcome.statuses) == {"passed": 8, "errored": 1}


def test_transient_faults_on_a_fifth_of_calls_change_no_result(project):
    project.suite(cases=[{"id": f"c{n}", "q": f"{'no' if n % 10 == 0 else 'ok'} {n}"} for n in range(2000)])
    clean, tries = project.run("--cache", "off").run, Counter()

    def faulty(call):
        tries[call.last] += 1
        rng = random.Random(f"{call.last}/{tries[call.last]}")
        if rng.random() >= 0.2:
            return call.last
        if (fault := rng.choice([429, 500, 502, 503, "hang up"])) == "hang up":
            raise ConnectionResetError
        return Fail(fault)

    project.server.answer = faulty
    run = project.run("--cache", "off", "--concurrency", 64).run
    graded = [
        [(each["id"], each["status"], each["attempts"][0]["output"]) for each in side["results"]]
        for side in (clean, run)
    ]
    assert graded[0] == graded[1] and tries.total() > 2400
