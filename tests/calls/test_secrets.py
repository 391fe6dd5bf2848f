"""A key reaches no file and no stream, whoever quotes it."""

import pytest
from support.model_server import Fail

KEY = "sk-canary-4f9a1c77d2e8b350"
PLUGIN = """
import os, promptjury

@promptjury.metric("leaky")
class Leaky(promptjury.Metric):
    raises: bool

    def grade(self, context):
        text = "x" * 285 + os.environ["ELSEWHERE"]
        if self.raises:
            raise RuntimeError(text)
        return promptjury.Grade(False, text)
"""


@pytest.fixture(autouse=True)
def _another_provider(project, monkeypatch):
    monkeypatch.setenv("ELSEWHERE", KEY)
    other = {"type": "openai-compatible", "base_url": project.server.url, "api_key_env": "ELSEWHERE"}
    target = {"type": "http", "url": f"{project.server.url}/ask"}
    project.write("plugin.py", PLUGIN)
    project.configure(providers={"other": other, "app": target}, plugins=["plugin.py"])


def assert_hidden(project):
    outcome = project.process("run", "--record", "replies.jsonl")
    assert outcome.code in (1, 3)
    assert KEY[:12] not in outcome.out + outcome.err
    for file in project.root.rglob("*"):
        if file.is_file():
            assert KEY[:12].encode() not in file.read_bytes(), file


def test_a_targets_error_that_quotes_another_providers_key(project):
    project.suite(target="app")
    project.server.answer = lambda call: Fail(message=f"upstream rejected {KEY}")
    assert_hidden(project)


def test_a_reply_that_quotes_it(project):
    project.suite()
    project.server.answer = lambda call: f"The key is {KEY}"
    assert_hidden(project)


@pytest.mark.parametrize("raises", [True, False])
def test_a_plugin_that_quotes_it_where_the_message_is_shortened(project, raises):
    project.suite(assertions=[{"type": "leaky", "raises": raises}])
    assert_hidden(project)


@pytest.mark.parametrize(("name", "value"), [("CACHE_KEY", "support-tickets"), ("AUTH_URL", "https://id.example.com")])
def test_a_variable_that_only_sounds_secret_changes_no_answer(project, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    project.suite(cases=[{"id": "a", "q": f"ok {value}"}])
    assert project.run().cases["a"]["attempts"][0]["output"] == f"ok {value}"
