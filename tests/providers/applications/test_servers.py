"""A server that promptjury starts, and the `setup` before it."""

import pytest
from pydantic import ValidationError
from support.wire_server import complete, complete_all, provider

from promptjury.model.messages import Request
from promptjury.providers.errors import Halted

SERVER = """
import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer

class Handler(BaseHTTPRequestHandler):
    checks = 0

    def do_GET(self):
        Handler.checks += 1
        self.send(200 if self.path == "/health" and Handler.checks >= 3 else 503, "")

    def do_POST(self):
        given = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if given.get("crash"):
            os._exit(9)
        self.send(200, f"after {Handler.checks} checks")

    def send(self, status, text):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
URL = "http://127.0.0.1:{{port}}/ask"
CASE = Request("", ())


@pytest.fixture
def started(tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    return lambda **keys: provider(tmp_path, **{"type": "http", "start": ["python", "server.py"], "url": URL} | keys)


def test_no_case_is_sent_until_the_server_is_ready(started):
    assert complete(started(ready="/health"), CASE).text == "after 3 checks"


def test_without_ready_an_open_port_is_enough(started):
    assert complete(started(), CASE).text == "after 0 checks"


def test_a_server_that_crashed_on_one_case_is_started_again(started):
    crash = Request("", (), variables={"crash": True})
    crashed, following = complete_all(started(max_retries=3), [crash, CASE], in_flight=1)
    assert isinstance(crashed, Exception)
    assert following.text == "after 0 checks"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"start": ["sh", "-c", "echo no database; exit 4"]}, "exited with status 4: no database"),
        ({"ready": "/absent", "timeout": 1}, "was not ready after 1 s"),
        ({"setup": ["sh", "-c", "echo no documents; exit 5"]}, "`setup` exited with status 5: no documents"),
    ],
)
def test_a_failure_to_start_stops_the_provider_and_says_why(started, keys, words):
    results = complete_all(started(**keys), [CASE] * 5)
    assert {type(result) for result in results} == {Halted}
    assert words in str(results[-1])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"url": "http://127.0.0.1:8000/ask"}, "Put {{port}} in `url`"),
        ({"start": None, "ready": "/health"}, "Add `start`"),
        ({"start": None}, "Add `start`"),
        ({"cwd": "/srv/app"}, "not absolute ones"),
        ({"setup": "pip install -e ."}, "into your own environment"),
    ],
)
def test_keys_that_cannot_work_together_are_refused(started, keys, words):
    with pytest.raises(ValidationError) as raised:
        started(**keys)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"cwd": "absent"}, "runs in absent"), ({"python": ".venv/bin/python"}, "needs .venv/bin/python")],
)
def test_a_missing_folder_or_interpreter_is_found_before_any_call(started, keys, words):
    assert words in str(started(**keys).missing_setup())
