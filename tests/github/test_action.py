"""The step's inputs, outputs and endings."""

import json
import shutil
import signal
import threading

import pytest
from support.github_project import HARMFUL, PROMPT, SUITE, USELESS, project
from support.github_runner import ACTION, annotations, run_step
from support.wire_server import HANG, chat

from promptjury.github.inputs import Inputs

FORK = "stranger/app"


def needs_a_key(repository, model):
    repository.push("main", project(model, api_key_env="PLANETS_KEY"))
    repository.push("change", {PROMPT: HARMFUL})


def test_action_yml_declares_exactly_the_inputs_that_are_read():
    assert set(ACTION["inputs"]) == {name.replace("_", "-") for name in Inputs.model_fields}


def test_a_push_gives_every_output_a_summary_and_no_comment(repository):
    step = repository.run(repository.checkout("main"))
    assert step.exit_code == 0, step.log
    assert float(step.outputs.pop("cost-usd")) > 0
    counts = {"pass-rate": "1.0", "passed": "4", "failed": "0", "errored": "0", "regressed": "0"}
    assert step.outputs == {"status": "passed", "report-dir": "promptjury-report", **counts}
    assert "4 of 4 passed" in step.summary
    assert "/acme/app/actions/runs/4242#artifacts" in step.summary
    assert step.messages("error") == ""
    assert repository.comments == []


def test_paths_start_at_the_working_directory_and_are_reported_from_the_top(github, model):
    files = project(model) | {PROMPT: USELESS}
    github.push("main", {f"apps/my bot/{name}": text for name, text in files.items()})
    workspace = github.checkout("main")
    inputs = {"working-directory": "apps/my bot", "suites": "evals/*.eval.yaml", "out": "out", "case": "red\nlargest\n"}
    step = github.run(workspace, inputs=inputs)
    assert step.exit_code == 1
    assert step.outputs["failed"] == "2"
    assert step.outputs["report-dir"] == "apps/my bot/out"
    assert (workspace / "apps/my bot/out/index.html").is_file()
    assert {found["file"] for found in annotations(step.log, "error")} == {"apps/my bot/evals/planets.jsonl"}


@pytest.mark.parametrize(
    "inputs, complaint",
    [
        ({"omit-outputs": "ture"}, "`omit-outputs`"),
        ({"fork-without-secrets": "valdate"}, "Did you mean `validate`?"),
        ({"samples": "many"}, "samples"),
        ({"suites": "evals/*.nothing"}, "evals/*.nothing"),
        ({"working-directory": "nowhere"}, "nowhere"),
        ({"baseline": "no-such-branch"}, "no-such-branch"),
        ({"merge": "shards", "max-cost": "1"}, "`max-cost` has no effect"),
        ({"merge": "shards"}, "shards"),
    ],
)
def test_a_bad_input_is_invalid_before_any_call(repository, model, inputs, complaint):
    step = repository.run(repository.checkout("main"), inputs=inputs)
    assert step.exit_code == 2
    assert step.outputs == {"status": "invalid"}
    assert len(model.seen) == 0
    assert complaint in step.messages("error")
    assert "promptjury: invalid" in step.summary


def test_a_broken_suite_is_annotated_and_replaces_the_green_comment(repository, model):
    repository.push("change", {})
    repository.run_pull_request()
    repository.push("change", {SUITE: "asertions: []\n" + project(model)[SUITE]})
    step = repository.run_pull_request()
    assert step.exit_code == 2
    assert [(found["file"], found["line"]) for found in annotations(step.log, "error")] == [(SUITE, "1")]
    assert ["promptjury: invalid" in comment["body"] for comment in repository.comments] == [True]


def test_a_crash_is_inconclusive_and_replaces_the_green_comment(repository, model):
    repository.push("change", {})
    repository.run_pull_request()
    plugin = "import promptjury\n@promptjury.reporter('odd', file='odd.txt')\ndef odd(report): return 1 / 0\n"
    config = project(model)["promptjury.yaml"] + "plugins: [odd.py]\n"
    repository.push("change", {"odd.py": plugin, "promptjury.yaml": config})
    step = repository.run_pull_request(crashes=True)
    assert step.exit_code == 3
    assert step.outputs == {"status": "inconclusive"}
    assert ["promptjury: inconclusive" in comment["body"] for comment in repository.comments] == [True]


def test_pull_request_target_is_refused(repository, model):
    repository.push("change", {})
    payload = repository.pull_request(owner=FORK)
    step = repository.run(repository.checkout(), "pull_request_target", payload)
    assert step.exit_code == 2
    assert len(model.seen) == 0
    assert repository.comments == []
    assert "Trigger it with `pull_request`" in step.messages("error")


@pytest.mark.parametrize(
    "options, exit_code, status",
    [
        ({"owner": FORK}, 3, "inconclusive"),
        ({"env": {"GITHUB_ACTOR": "dependabot[bot]"}}, 3, "inconclusive"),
        ({"owner": FORK, "inputs": {"fork-without-secrets": "validate"}}, 0, "ungated"),
        ({"inputs": {"fork-without-secrets": "validate"}}, 2, "invalid"),
    ],
)
def test_only_a_fork_or_dependabot_is_excused_a_missing_key(repository, model, options, exit_code, status):
    needs_a_key(repository, model)
    step = repository.run_pull_request(**options)
    assert step.exit_code == exit_code
    assert step.outputs == {"status": status}
    assert len(model.seen) == 0
    assert "PLANETS_KEY" in step.summary
    assert ("get no secrets" in step.summary) == (status != "invalid")
    assert bool(step.messages("error")) == bool(exit_code)


def test_a_fork_cannot_pass_on_a_suite_that_is_not_valid(repository, model):
    needs_a_key(repository, model)
    repository.push("change", {PROMPT: "{{qestion}}"})
    step = repository.run_pull_request(owner=FORK, inputs={"fork-without-secrets": "validate"})
    assert step.exit_code == 2
    assert "qestion" in step.messages("error")


def test_a_fork_that_needs_no_secret_is_really_tested(repository):
    repository.push("change", {PROMPT: HARMFUL})
    step = repository.run_pull_request(owner=FORK, inputs={"fork-without-secrets": "validate"})
    assert step.exit_code == 1
    assert step.outputs["regressed"] == "1"


def test_a_scheduled_run_asks_again_what_the_cache_holds(repository, model):
    workspace, calls = repository.checkout("main"), []
    for event in ("push", "push", "schedule"):
        repository.run(workspace, event)
        calls.append(len(model.seen))
    assert calls == [4, 4, 8]


def test_a_dry_run_makes_no_call(repository, model):
    step = repository.run(repository.checkout("main"), inputs={"dry-run": "true"})
    assert step.exit_code == 0
    assert step.outputs == {"status": "ungated"}
    assert len(model.seen) == 0
    assert "dry run" in step.summary


def test_shards_stay_quiet_and_the_merge_gives_the_verdict_without_a_checkout(repository, tmp_path):
    repository.push("change", {PROMPT: HARMFUL})
    payload, last_job = repository.pull_request(), tmp_path / "last-job"
    for shard in (1, 2):
        workspace = repository.checkout()
        step = repository.run(workspace, "pull_request", payload, inputs={"shard": f"{shard}/2"})
        assert step.exit_code == 0
        assert step.messages("error") == ""
        assert repository.comments == []
        (last_job / f"shards/{shard}").mkdir(parents=True)
        shutil.copy(workspace / "promptjury-report/results.json", last_job / f"shards/{shard}")

    api = {"GITHUB_API_URL": f"{repository.url}/api/v3"}
    step = run_step(last_job, "pull_request", payload, inputs={"merge": "shards"}, env=api)
    assert step.exit_code == 1
    assert step.outputs["passed"] == "3"
    assert step.outputs["regressed"] == "1"
    assert (last_job / step.outputs["report-dir"] / "index.html").is_file()
    assert "`red` regressed" in repository.comments[0]["body"]

    assert run_step(last_job, inputs={"merge": "shards/1"}).exit_code == 2


def test_neither_a_model_nor_a_plugin_that_prints_it_can_issue_a_command(repository, model):
    said = "Pluto\n::add-mask::owned\r  ::set-output name=a::owned ##[group]owned"
    model.script(chat(said))
    plugin = f"import sys\nprint({said!r}, file=sys.stderr, end='')"
    files = project(model)
    repository.push("main", {"noisy.py": plugin, "promptjury.yaml": files["promptjury.yaml"] + "plugins: [noisy.py]\n"})
    step = repository.run(repository.checkout("main"))
    assert step.exit_code == 1
    assert said in step.log
    assert {found["level"] for found in annotations(step.log)} == {"error", "notice"}


def test_omitted_outputs_reach_nothing_that_github_keeps(repository):
    repository.push("change", {PROMPT: HARMFUL})
    payload, workspace = repository.pull_request(), repository.checkout()
    step = repository.run(workspace, "pull_request", payload, inputs={"omit-outputs": "true"})
    kept = [path for name in ("promptjury-report", ".promptjury") for path in (workspace / name).rglob("*")]
    texts = [step.log, step.summary, repository.comments[0]["body"]]
    texts += [path.read_text(errors="replace") for path in kept if path.is_file()]
    assert "`red` regressed" in step.summary
    assert [text for text in texts if "Pluto" in text or "Which planet" in text] == []


def test_a_cancelled_job_leaves_partial_reports_and_no_comment(repository, model):
    def cancel(process):
        assert asked.wait(60)
        process.send_signal(signal.SIGTERM)

    asked = threading.Event()
    model.respond = lambda _: asked.set() or HANG
    repository.push("change", {})
    payload, workspace = repository.pull_request(), repository.checkout()
    step = repository.run(workspace, "pull_request", payload, meanwhile=cancel)
    assert step.exit_code == 143
    assert step.outputs["status"] == "inconclusive"
    assert repository.comments == []
    assert json.loads((workspace / "promptjury-report/results.json").read_text())["status"] == "inconclusive"


def test_a_run_that_met_its_cost_cap_is_resumed_on_the_same_pull_request(repository):
    repository.push("change", {PROMPT: HARMFUL})
    payload, workspace = repository.pull_request(), repository.checkout()
    capped = repository.run(workspace, "pull_request", payload, inputs={"max-cost": "0.00001", "concurrency": "1"})
    assert capped.exit_code == 3
    assert capped.outputs["status"] == "inconclusive"
    assert capped.messages("error")
    resumed = repository.run(workspace, "pull_request", payload, inputs={"resume": "latest"})
    assert resumed.exit_code == 1, resumed.log
    assert resumed.outputs["regressed"] == "1"


def test_a_run_of_another_commit_is_not_resumed(repository):
    repository.run(main := repository.checkout("main"))
    history = shutil.copytree(main / ".promptjury", main.with_name("history"))
    repository.push("change", {PROMPT: HARMFUL})
    payload, workspace = repository.pull_request(), repository.checkout()
    shutil.copytree(history, workspace / ".promptjury")
    step = repository.run(workspace, "pull_request", payload, inputs={"resume": "latest"})
    assert step.exit_code == 2
    assert "another commit" in step.summary


@pytest.mark.parametrize(("change", "status"), [({PROMPT: HARMFUL}, "failed"), ({}, "ungated")])
def test_a_fork_runs_the_suites_that_need_no_secret(repository, change, status):
    keyed = "prompt: {template: Hi, model: openai/m}\ncases: [{id: a}]\nassertions: [{type: is_json}]"
    repository.push("main", {"evals/keyed.eval.yaml": keyed})
    repository.push("change", change)
    step = repository.run_pull_request(owner=FORK, inputs={"fork-without-secrets": "validate"})
    assert step.outputs["status"] == status


def test_a_mistake_in_an_omitted_case_is_located_and_not_quoted(repository):
    repository.push("change", {"evals/planets.jsonl": '{"question": "canary", "messages": ["canary"]}'})
    step = repository.run_pull_request(inputs={"omit-outputs": "true"})
    assert step.exit_code == 2
    assert "planets.jsonl:1" in step.log
    assert "canary" not in step.log + step.summary + repository.comments[0]["body"]
