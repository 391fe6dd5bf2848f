import pytest


@pytest.fixture
def sent(project):
    """Runs one case under a prompt, and gives the messages that the model received."""

    def send(prompt, **case):
        project.suite(prompt=prompt, cases=[case or {"q": "ok"}], assertions=[{"type": "regex", "value": "."}])
        outcome = project.run()
        assert outcome.code == 0, outcome.out + outcome.err
        return [(message["role"], message["content"]) for message in project.server.calls[-1]["messages"]]

    return send


@pytest.fixture
def outputs(project):
    """Runs the suite, and gives each case's output. The model echoes its last message."""

    def run(*arguments):
        outcome = project.run(*arguments)
        assert outcome.code in (0, 1), outcome.out + outcome.err
        return [case["attempts"][0]["output"] for case in outcome.run["results"]]

    return run
