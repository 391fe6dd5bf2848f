"""The functions and commands that a suite names as tools, prompt builders and assertions."""

import asyncio

import pytest

from promptjury.model.code import UserCode
from promptjury.providers.applications.code import PERSISTENT_PROCESSES, CodeRunner
from promptjury.providers.applications.codebase import Codebase
from promptjury.providers.errors import CallError

SOURCE = """
import json, os, sys, time

def evaluate(given):
    return eval(given)

if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(evaluate(json.loads(line))), flush=True)
"""
FUNCTION = UserCode(function="tool:evaluate")
COMMAND = UserCode(command=("python", "tool.py"))
PERSISTENT = UserCode(command=("python", "tool.py"), persistent=True)
every_kind = pytest.mark.parametrize("code", [FUNCTION, COMMAND, PERSISTENT], ids=["function", "command", "persistent"])


@pytest.fixture
def call(tmp_path):
    """Calls code with each value, one after another or all at once. Gives each answer, or its CallError."""
    (tmp_path / "tool.py").write_text(SOURCE)

    async def run(code, values, together, timeout):
        runner = CodeRunner(Codebase.at(tmp_path), timeout=timeout)

        async def one(value):
            try:
                return await runner.call(code, value)
            except CallError as error:
                return error

        try:
            if together:
                return await asyncio.gather(*map(one, values))
            return [await one(value) for value in values]
        finally:
            await runner.aclose()

    return lambda code, *values, together=False, timeout=60: asyncio.run(run(code, values, together, timeout))


@every_kind
def test_it_gives_any_json_value(call, code):
    assert call(code, "{'a': ['雪']}", "None", "'1'") == [{"a": ["雪"]}, None, "1"]


def test_a_commands_plain_text_is_given_as_text(call):
    assert call(UserCode(command=("echo", "Dear customer")), {}) == ["Dear customer"]


@every_kind
def test_a_crash_fails_one_call_and_says_why(call, code):
    crashed, fine = call(code, "1 / 0", "2")
    assert isinstance(crashed, CallError)
    assert "ZeroDivisionError" in str(crashed)
    assert fine == 2


@every_kind
def test_a_key_is_hidden_in_answers_and_errors(call, code, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "canary-123456")
    answer, error = call(code, "os.environ['SHOP_API_KEY']", "int(os.environ['SHOP_API_KEY'])")
    assert answer == "[hidden]"
    assert "canary" not in str(error)


def test_a_persistent_command_serves_many_calls_from_a_few_processes(call):
    answers = call(PERSISTENT, *(f"[{number}, os.getpid()]" for number in range(50)), together=True)
    assert [number for number, _ in answers] == list(range(50))
    assert len({pid for _, pid in answers}) <= PERSISTENT_PROCESSES


def test_a_late_answer_is_not_taken_for_the_next_one(call):
    late, following = call(PERSISTENT, "time.sleep(600)", "'next'", timeout=2)
    assert "timed out after 2 s" in str(late)
    assert following == "next"


def test_a_log_line_of_a_persistent_command_is_not_taken_for_its_answer(call):
    noisy, following = call(PERSISTENT, "print('loading')", "'next'")
    assert "log to standard error" in str(noisy)
    assert following == "next"


def test_a_missing_program_or_function_is_named(call):
    assert "`no-such-program` cannot be started" in str(call(UserCode(command=("no-such-program",)), {})[0])
    assert "no attribute 'absent'" in str(call(UserCode(function="tool:absent"), {})[0])


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("def refund(order_id, amount=0): return [order_id, amount]", ["A1", 0]),
        ("def refund(**arguments): return arguments", {"order_id": "A1", "note": "late"}),
        ("def refund(arguments): return arguments", {"order_id": "A1", "note": "late"}),
        ("def refund(): return 'done'", "done"),
    ],
)
def test_a_tools_function_takes_its_arguments_as_it_is_written(call, tmp_path, definition, expected):
    (tmp_path / "shop.py").write_text(definition)
    code = UserCode(function="shop:refund", keywords=("order_id", "amount", "note"))
    assert call(code, {"order_id": "A1", "note": "late"}) == [expected]
