"""The user's application as the target: a command, a Python function or a URL."""

import asyncio
import json
import time
from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qs, unquote

import pytest
from support.wire_server import Answer, attach, complete, complete_all, provider

from promptjury.model.messages import Message, Reply, Request, ToolCall, Usage
from promptjury.providers.errors import CallError, Halted, Rejected

MAIN = """
if __name__ == "__main__":
    result = answer(json.load(sys.stdin))
    print(result if isinstance(result, str) else json.dumps(result))
"""
both_processes = pytest.mark.parametrize("kind", ["command", "python"])


def case(**variables):
    return Request("", (), variables=variables)


@pytest.fixture
def app(tmp_path):
    """An application of the given kind, from the source of its function `answer`."""

    def app(kind, source, **entry):
        (tmp_path / "app").mkdir(exist_ok=True)
        (tmp_path / "app/main.py").write_text(f"import json, os, subprocess, sys, time\n{source}\n{MAIN}")
        how = {"command": ["python", "app/main.py"]} if kind == "command" else {"function": "app.main:answer"}
        return provider(tmp_path, type=kind, **how, **entry)

    return app


@pytest.fixture(params=["command", "python", "http"])
def echo(request, app, wire, tmp_path):
    """Each kind, answering with the case's `say`, or else with all that it was given."""
    wire.respond = lambda seen: seen.body.get("say", {"output": seen.body})
    if request.param == "http":
        return lambda **entry: provider(tmp_path, type="http", url=wire.url, **entry)
    return lambda **entry: app(request.param, "def answer(given): return given.get('say', {'output': given})", **entry)


def test_it_is_given_the_whole_case(echo, tmp_path):
    documents = attach(tmp_path, "a.txt", "text/plain", "雪".encode()), attach(tmp_path, "b.png", "image/png", b"png")
    variables = {"question": "Why?", "prompt": 1}
    request = Request("", (Message("user", "Hi", documents),), prompt="Hi", variables=variables, documents=documents)
    target = echo()
    assert target.is_application is True
    assert target.cacheable is False
    assert target.missing_setup() is None
    assert json.loads(complete(target, request).text) == {
        "question": "Why?",
        "variables": variables,
        "prompt": "Hi",
        "messages": [{"role": "user", "content": "Hi"}],
        "documents": [
            {"name": "a.txt", "path": "a.txt", "media_type": "text/plain", "text": "雪"},
            {"name": "b.png", "path": "b.png", "media_type": "image/png", "base64": "cG5n"},
        ],
    }


def test_it_answers_with_text_json_or_an_object_that_says_more(echo):
    full = {
        "output": {"planet": "Mars"},
        "usage": {"input_tokens": 3, "output_tokens": 4},
        "cost_usd": 0.1,
        "tool_calls": [{"name": "find", "arguments": {"q": 1}}, {"function": {"name": "log", "arguments": "{}"}}],
        "metadata": {"passages": ["p"]},
        "artifacts": [{"name": "trace"}],
    }
    text, plain, rich = complete_all(echo(), [case(say=" Mars\n"), case(say={"planet": "Mars"}), case(say=full)])
    assert text.text == " Mars\n"
    assert text.cost_usd is None
    assert text.usage is None
    assert plain.text == rich.text == '{"planet": "Mars"}'
    assert rich.usage == Usage(3, 4)
    assert rich.cost_usd == Decimal("0.1")
    assert rich.tool_calls == (ToolCall("find", {"q": 1}), ToolCall("log", {}))
    assert rich.metadata == full["metadata"]
    assert rich.artifacts == full["artifacts"]


def test_paths_pick_the_output_and_the_metadata(echo):
    answers = [{"choices": [{"text": "Mars"}], "debug": {"k": 1}}, {"text": "Mars"}]
    found, lost = complete_all(
        echo(output_path="choices.0.text", metadata_path="debug"), [case(say=a) for a in answers]
    )
    assert found.text == "Mars"
    assert found.metadata == {"k": 1}
    assert "has no `choices.0.text`" in str(lost)


def test_a_malformed_answer_is_an_error(echo):
    answers = [{"output": "a", "cost_usd": "free"}, {"output": "a", "tool_calls": ["find"]}, {"output": None}]
    cost, calls, empty = complete_all(echo(), [case(say=answer) for answer in answers])
    assert "`cost_usd` must be an amount" in str(cost)
    assert "must be an object with a `name`" in str(calls)
    assert empty.fault == "the reply is empty"


def test_a_command_that_fails_is_an_error_with_its_last_words(app):
    source = "def answer(given): print('Mars'); print('x' * 99999, 'no index', file=sys.stderr); sys.exit(3)"
    results = complete_all(app("command", source), [case(big="y" * 500_000)] * 4)
    assert {type(result) for result in results} == {Rejected}
    assert str(results[0]).startswith("it: the command exited with status 3: …xxx")
    assert str(results[0]).endswith("no index")


def test_a_command_that_prints_without_end_is_stopped(tmp_path):
    with pytest.raises(CallError, match="larger than 16 MiB"):
        complete(provider(tmp_path, type="command", command=["yes"]), case())


def test_a_command_may_leave_something_running_and_ignore_its_input(tmp_path):
    target = provider(tmp_path, type="command", command=["sh", "-c", "sleep 600 & echo $!"])
    assert ends(complete(target, case(big="y" * 500_000)).text)


@both_processes
def test_it_runs_in_the_root_without_the_actions_tokens_and_cannot_leak_a_key(app, kind, monkeypatch, tmp_path):
    for name in ("INPUT_GITHUB-TOKEN", "ACTIONS_RUNTIME_TOKEN", "MY_API_KEY"):
        monkeypatch.setenv(name, "canary-123456")
    source = """
def answer(given):
    if given.get("fail"):
        raise ValueError(os.environ["MY_API_KEY"])
    return {"output": os.getcwd(), "metadata": {k: v for k, v in os.environ.items() if v.startswith("canary")}}"""
    reply, failure = complete_all(app(kind, source), [case(), case(fail=True)])
    assert Path(reply.text) == tmp_path
    assert reply.metadata == {"MY_API_KEY": "[hidden]"}
    assert str(failure).endswith(": [hidden]")


def ends(pid):
    for _ in range(1000):
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z":
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


HANGS = """
def answer(given):
    if given.get("hang"):
        with open("pids.tmp", "w") as file:
            print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, file=file)
        os.rename("pids.tmp", "pids")
        time.sleep(600)
    return "Mars"
"""


@both_processes
def test_a_hung_call_is_one_error_and_leaves_nothing_running(app, kind, tmp_path):
    hung, fine = complete_all(app(kind, HANGS, timeout=1.5, max_retries=0), [case(hang=True), case()], in_flight=1)
    assert type(hung) is CallError
    assert fine.text == "Mars"
    assert "timed out after 1.5 s" in str(hung)
    assert all(map(ends, (tmp_path / "pids").read_text().split()))


@both_processes
def test_cancelling_ends_every_process(app, kind, tmp_path):
    async def run():
        call = asyncio.create_task((target := app(kind, HANGS)).complete(case(hang=True)))
        while not (tmp_path / "pids").exists():
            await asyncio.sleep(0.01)
        call.cancel()
        await asyncio.wait([call])
        await target.aclose()

    asyncio.run(run())
    assert all(map(ends, (tmp_path / "pids").read_text().split()))


@pytest.mark.parametrize(
    "source",
    [
        "import threading\nall_here = threading.Barrier(40)\ndef answer(given): all_here.wait(); return given['n']",
        "import asyncio\ngate = asyncio.Barrier(40)\nasync def answer(given): await gate.wait(); return given['n']",
    ],
    ids=["sync", "async"],
)
def test_a_function_runs_as_many_times_at_once_as_asked(app, source):
    replies = complete_all(app("python", source, timeout=20), [case(n=str(n)) for n in range(40)], in_flight=40)
    assert [reply.text for reply in replies] == [str(n) for n in range(40)]


def test_a_functions_prints_stay_out_of_our_output(app, capfd):
    source = """
print("::error::on import")
def answer(given):
    print("out"); print("err", file=sys.stderr); os.system("echo from a shell"); sys.stdin.read()
    return '{"output": "text that only looks like more"}'"""
    assert complete(app("python", source), case()).text == '{"output": "text that only looks like more"}'
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_nothing_that_a_function_does_ends_the_run(app, keyword):
    source = f"{keyword} answer(given): return eval(given['code'])"
    codes = ["1 / 0", "sys.exit(0)", "None", "object()", "os._exit(9)", "'Mars'"]
    *failures, fine = complete_all(app("python", source), [case(code=code) for code in codes], in_flight=1)
    assert [str(failure) for failure in failures] == [
        "it: ZeroDivisionError (app/main.py:2): division by zero",
        "it: SystemExit (app/main.py:2): 0",
        "it: the function returned None",
        "it: TypeError: the function returned an object of type object, not text or JSON",
        "it: the function's process exited with status 9 (2 attempts)",
    ]
    assert fine.text == "Mars"


def test_a_function_may_return_models_and_dataclasses(app):
    source = """
import dataclasses, datetime, decimal
@dataclasses.dataclass
class Answer:
    output: str
    cost_usd: decimal.Decimal
    metadata: dict
def answer(given):
    return Answer("a\\ud800", decimal.Decimal("0.30"), {"on": datetime.date(2027, 1, 2), "n": float("nan")})"""
    reply = complete(app("python", source), case())
    assert reply.text == "a\ufffd"
    assert str(reply.cost_usd) == "0.30"
    assert reply.metadata == {"on": "2027-01-02", "n": None}


@pytest.mark.parametrize(
    ("source", "words"),
    [("import absent", "No module named 'absent'"), ("", "no attribute 'answer'"), ("os._exit(4)", "status 4")],
)
def test_a_function_that_cannot_be_imported_stops_the_provider(app, source, words):
    results = complete_all(app("python", source), [case()] * 20)
    [(kind, message)] = {(type(result), str(result)) for result in results}
    assert kind is Halted
    assert words in message


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"type": "command", "command": ["no-such-program"]}, "`no-such-program`, which is not found"),
        ({"type": "command", "command": ["./app/__init__.py"]}, "make it executable"),
        ({"type": "command", "command": ["python", "app/gone.py"]}, "app/gone.py, which does not exist"),
        ({"type": "python", "function": "app.gone:answer"}, "would be app/gone.py"),
        ({"type": "http", "url": "api/ask"}, "URL that is not valid"),
        ({"type": "http", "url": "http://127.0.0.1:1", "body": {"k": "{{ env.NOT_SET }}"}}, "needs NOT_SET"),
        ({"type": "http", "url": "http://127.0.0.1:1", "body": {"k": "{{ a"}}, "template is not valid"),
    ],
)
def test_what_is_missing_is_found_without_running_anything(tmp_path, entry, words):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("raise SystemExit")
    assert words in str(provider(tmp_path, **entry).missing_setup())


def test_a_module_is_found_in_folders_that_are_no_packages(tmp_path):
    (tmp_path / "src/shop").mkdir(parents=True)
    (tmp_path / "src/shop/rag.py").write_text("def answer(given): return 'Mars'")
    assert complete(provider(tmp_path, type="python", function="src.shop.rag:answer"), case()).text == "Mars"


AWKWARD = 'a "b" & /c?d#e {{env.APP_TOKEN}} ${APP_TOKEN} 雪'


@pytest.mark.parametrize(
    "body",
    [
        {"q": "Q: {{q}}", "n": "{{n}}", "t": "{{env.APP_TOKEN}}"},
        '{"q": "Q: {{q}}", "n": "{{n}}", "t": "{{env.APP_TOKEN}}"}',
    ],
)
def test_a_request_is_templated_and_data_stays_data(wire, monkeypatch, body):
    monkeypatch.setenv("APP_TOKEN", "canary-{{n}}")
    wire.respond = lambda seen: {"output": "Mars", "metadata": seen.headers}
    headers = {"Authorization": "Bearer ${APP_TOKEN}", "X-Number": "{{n}}"}
    target = provider(type="http", url=wire.url + "/ask/{{q}}", method="put", headers=headers, body=body)
    reply = complete(target, case(q=AWKWARD, n=2))
    [seen] = wire.seen
    assert seen.method == "PUT"
    assert [*map(unquote, seen.path.split("/"))] == ["", "ask", AWKWARD]
    assert seen.body == {"q": f"Q: {AWKWARD}", "n": 2, "t": "canary-{{n}}"}
    assert seen.headers["authorization"] == "Bearer canary-{{n}}"
    assert seen.headers["x-number"] == "2"
    assert reply.metadata["authorization"] == "Bearer [hidden]"


def test_a_body_becomes_a_query_a_form_or_text(wire):
    wire.script("Mars")
    for entry in (
        {"method": "GET", "body": {"q": "{{q}}"}},
        {"headers": {"Content-Type": "application/x-www-form-urlencoded"}, "body": {"q": "{{q}}"}},
        {"headers": {"Content-Type": "text/plain"}, "body": "{{q}}"},
    ):
        assert complete(provider(type="http", url=wire.url, **entry), case(q=AWKWARD)).text == "Mars"
    query, form, text = wire.seen
    assert parse_qs(query.path.removeprefix("/?")) == parse_qs(form.data.decode()) == {"q": [AWKWARD]}
    assert text.data.decode() == AWKWARD


def test_a_body_that_would_drop_or_lack_something_is_refused(tmp_path):
    target = provider(type="http", url="http://127.0.0.1:1", body={"q": "{{question}}"}, headers={"x-u": "{{user}}"})
    document, fine = attach(tmp_path, "a.txt", "text/plain", b"a"), {"question": "Why?", "user": "a"}
    assert target.refuses(case(**fine)) is None
    assert "Did you mean `questoin`" in str(target.refuses(case(questoin="Why?", user="a")))
    assert "the header `x-u`" in str(target.refuses(case(question="Why?", user="a\r\nb: c")))
    assert "case's documents" in str(target.refuses(Request("", (), variables=fine, documents=(document,))))
    assert "case's messages" in str(target.refuses(Request("", (Message("assistant", "Hi"),), variables=fine)))


def test_a_body_never_sends_a_prompt_that_is_not_there(wire):
    target = provider(type="http", url=wire.url, body={"q": "{{prompt}}"})
    assert "`prompt` has no value" in str(target.refuses(case()))
    complete(target, case(prompt="the case's own"))
    assert wire.seen[0].body == {"q": "the case's own"}


def test_error_pages_are_never_the_output(wire):
    cut = Answer(200, '{"output": "Ma', {"content-type": "application/json"})
    wire.script(Answer(500, "busy"), Answer(200, "<html>Starting</html>"), cut, "Mars", Answer(404, "no such order"))
    first, *rest = complete_all(provider(type="http", url=wire.url), [case()] * 6, in_flight=1)
    assert type(first) is Reply
    assert first.text == "Mars"
    assert first.retries == 3
    assert {(type(each), str(each)) for each in rest} == {(Rejected, "it: HTTP 404: no such order")}


def test_a_log_line_before_a_commands_json_is_not_graded(app):
    noisy = app("command", "def answer(given): return print('loading') or {'output': 'Venus', 'metadata': 'Mars'}")
    with pytest.raises(CallError, match="log to standard error"):
        complete(noisy, case())


@both_processes
def test_a_password_in_a_url_variable_is_hidden(app, kind, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://user:canary-123456@db/app")
    with pytest.raises(CallError, match=r"user:\[hidden\]@db"):
        complete(app(kind, "def answer(given): raise OSError(os.environ['DATABASE_URL'])"), case())


@pytest.mark.parametrize("keyword", ["def", "async def"])
def test_a_function_may_yield_its_text_in_pieces(app, keyword):
    assert complete(app("python", f"{keyword} answer(given): yield 'so'; yield 'rry'"), case()).text == "sorry"


def test_a_json_log_line_of_a_persistent_command_gives_no_case_anothers_answer(tmp_path):
    script = """while read line; do echo '{"level": 30}'; sleep 0.2; echo '"Mars"'; done"""
    target = provider(tmp_path, type="command", command=["sh", "-c", script], persistent=True)
    results = complete_all(target, [case(), case()], in_flight=1)
    assert [type(result) for result in results] == [Rejected, Rejected]


def test_a_long_stack_does_not_hide_the_error_before_it(app):
    source = "def answer(given): sys.exit('Cannot find module' + '\\n    at load (node:internal)' * 200 + '\\nNode.js')"
    with pytest.raises(Rejected, match="Cannot find module"):
        complete(app("command", source), case())
