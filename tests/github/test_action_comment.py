"""The comment on the pull request."""

import pytest
from support.github_project import HARMFUL, HARMLESS, PROMPT
from support.github_runner import TOKEN
from support.github_server import PERSONAL_TOKEN


@pytest.fixture(autouse=True)
def harmless_change(repository):
    repository.push("change", {PROMPT: HARMLESS})


@pytest.mark.parametrize("token", [TOKEN, PERSONAL_TOKEN])
def test_a_later_run_updates_its_own_comment_past_the_first_page_and_a_pasted_marker(repository, token):
    for _ in range(120):
        repository.say("Looks fine", {"login": "reviewer", "type": "User"})
    repository.run_pull_request(inputs={"github-token": token})
    pasted = repository.comments[0]["body"] = repository.comments[120]["body"]
    repository.push("change", {PROMPT: HARMFUL})
    repository.run_pull_request(inputs={"github-token": token})
    assert len(repository.comments) == 121
    assert repository.comments[0]["body"] == pasted
    assert "`red` regressed" in repository.comments[120]["body"]


def test_each_job_and_each_job_of_a_matrix_has_its_own(repository):
    for job, matrix in [("a", "null"), ("b", '{\n"model": 1}'), ("b", '{\n"model": 2}'), ("b", '{\n"model": 1}')]:
        repository.run_pull_request(inputs={"comment-key": matrix}, env={"GITHUB_JOB": job})
    assert len(repository.comments) == 3


@pytest.mark.parametrize("prompt, exit_code", [(HARMLESS, 0), (HARMFUL, 1)])
def test_no_permission_is_a_warning_that_changes_no_verdict(repository, prompt, exit_code):
    repository.push("change", {PROMPT: prompt})
    repository.faults = [(403, {}, False)]
    step = repository.run_pull_request()
    assert step.exit_code == exit_code
    assert repository.comments == []
    assert "`pull-requests: write`" in step.messages("warning")


@pytest.mark.parametrize(
    "fault",
    [
        (403, {"Retry-After": "0"}, False),
        (429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, False),
        (502, {}, True),
    ],
)
def test_a_passing_fault_leaves_exactly_one_comment(repository, fault):
    repository.faults = [fault]
    step = repository.run_pull_request()
    assert len(repository.comments) == 1
    assert step.messages("warning") == ""


def test_a_long_rate_limit_is_not_waited_for(repository):
    repository.faults = [(403, {"Retry-After": "3600"}, False)]
    step = repository.run_pull_request()
    assert step.exit_code == 0
    assert repository.comments == []
    assert "403" in step.messages("warning")


def test_it_can_be_turned_off(repository):
    step = repository.run_pull_request(inputs={"comment": "false"})
    assert repository.comments == []
    assert step.messages("warning") == ""
    assert "promptjury: passed" in step.summary


@pytest.mark.parametrize(
    "variables",
    [
        {"no_proxy": "127.0.0.1,fd00::/8"},
        {"no_proxy": "127.0.0.1,[::1]"},
        {"all_proxy": "socks5://127.0.0.1:1", "no_proxy": "127.0.0.1"},
    ],
)
def test_it_is_written_under_the_proxy_settings_that_runners_pass_in(repository, variables):
    step = repository.run_pull_request(env=variables)
    assert step.outputs["status"] == "passed"
    assert len(repository.comments) == 1


def test_outputs_and_the_summary_are_written_even_if_the_api_cannot_be_used(repository):
    step = repository.run_pull_request(env={"GITHUB_API_URL": "http://[broken"})
    assert step.exit_code == 0
    assert step.outputs["status"] == "passed"
    assert "promptjury: passed" in step.summary
    assert "was not written" in step.messages("warning")
