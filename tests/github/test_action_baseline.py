"""Which commit the step compares with, and how it gets it."""

import pytest
from support.github_project import GOOD, HARMFUL, HARMLESS, PROMPT
from support.github_runner import REPOSITORY, TOKEN
from support.github_server import basic, git


def verdict(step):
    return step.outputs["status"], step.outputs.get("regressed")


@pytest.mark.parametrize("persisted", [False, True])
def test_the_base_is_fetched_into_a_shallow_checkout_of_a_private_repository(repository, persisted):
    repository.push("change", {PROMPT: HARMFUL})
    payload, workspace = repository.pull_request(), repository.checkout(persist_credentials=persisted)
    config, head = (workspace / ".git/config").read_text(), git(workspace, "rev-parse", "HEAD")
    step = repository.run(workspace, "pull_request", payload)
    assert verdict(step) == ("failed", "1"), step.log
    assert (workspace / ".git/config").read_text() == config
    assert git(workspace, "rev-parse", "HEAD") == head
    assert git(workspace, "status", "--porcelain") == ""
    assert basic(TOKEN) not in step.log


def test_harm_that_reached_the_base_branch_meanwhile_is_not_blamed_on_the_pull_request(repository):
    repository.push("change", {"notes.txt": "Unrelated"})
    stale = repository.pull_request()
    repository.push("main", {PROMPT: HARMFUL})
    repository.pull_request()
    assert verdict(repository.run(repository.checkout(), "pull_request", stale)) == ("passed", "0")


def test_a_checkout_of_the_head_is_compared_with_where_the_branch_began(repository):
    repository.push("main", {PROMPT: HARMFUL})
    for number in range(3):
        repository.push("change", {"notes.txt": str(number)})
    repository.push("main", {PROMPT: GOOD})
    payload = repository.pull_request()
    step = repository.run(repository.checkout("change"), "pull_request", payload)
    assert verdict(step) == ("passed", "0"), step.log
    assert "4 unchanged" in step.summary


def test_a_merge_group_is_compared_with_its_base_and_gets_no_comment(repository):
    group = {"base_sha": repository.push("main", {}), "head_sha": repository.push("queue", {PROMPT: HARMFUL})}
    step = repository.run(repository.checkout("queue"), "merge_group", {"merge_group": group})
    assert verdict(step) == ("failed", "1")
    assert repository.comments == []


@pytest.mark.parametrize("baseline, regressed", [("main", "1"), ("origin/main", "1"), ("0" * 40, "0")])
def test_a_named_baseline_is_fetched(repository, baseline, regressed):
    repository.push("change", {PROMPT: HARMFUL})
    step = repository.run(repository.checkout("change"), inputs={"baseline": baseline})
    assert step.outputs.get("regressed") == regressed, step.log


def test_a_base_out_of_reach_is_inconclusive_and_never_green(repository, model):
    repository.push("change", {PROMPT: HARMLESS})
    step = repository.run_pull_request(inputs={"github-token": "expired"})
    assert step.exit_code == 3
    assert step.outputs == {"status": "inconclusive"}
    assert len(model.seen) == 0
    assert "`contents: read`" in step.messages("error")


@pytest.mark.parametrize("regression, token, regressed", [("report", TOKEN, "1"), ("off", "", "0")])
def test_a_regression_can_be_accepted_or_not_looked_for(repository, regression, token, regressed):
    repository.push("change", {PROMPT: HARMFUL})
    step = repository.run_pull_request(inputs={"regression": regression, "github-token": token})
    assert step.exit_code == 0
    assert verdict(step) == ("passed", regressed)
    assert step.messages("error") == ""


@pytest.mark.parametrize(("is_trusted", "status", "comments"), [(True, "failed", 1), (False, "inconclusive", 0)])
def test_a_server_with_a_private_authority_is_trusted_through_ssl_cert_file(repository, is_trusted, status, comments):
    repository.push("change", {PROMPT: HARMFUL})
    payload = repository.pull_request()
    workspace = repository.checkout()
    with repository.over_tls() as (url, authority):
        git(workspace, "remote", "set-url", "origin", f"{url}/{REPOSITORY}")
        env = {"GITHUB_SERVER_URL": url, "GITHUB_API_URL": f"{url}/api/v3"}
        if is_trusted:
            env["SSL_CERT_FILE"] = str(authority)
        step = repository.run(workspace, "pull_request", payload, env=env)
    assert step.outputs["status"] == status
    assert len(repository.comments) == comments
