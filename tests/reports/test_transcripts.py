"""Long transcripts and trajectories in the text reports."""

import pytest
from support.agents import calls, script

APPLICATION = """
def answer(request):
    looks = [{"name": "look", "arguments": {"page": page}, "result": "nothing"} for page in range(30)]
    booking = {"name": "book", "arguments": {"notes": "long " * 40, "seat": SEAT}, "result": "booked"}
    return {"output": "Done.", "tool_calls": [*looks, booking]}
"""


@pytest.fixture
def console(project):
    """Of an agent whose last call, after thirty others, now has one wrong argument."""
    expected = [{"name": "book", "arguments": {"notes": "long " * 40, "seat": "12A"}}]
    project.configure(providers={"agent": {"type": "python", "function": "app:answer"}})
    trajectory = {"type": "trajectory", "expected": expected, "match": "superset"}
    project.suite(prompt=None, target="agent", assertions=[trajectory])
    project.write("app.py", f'SEAT = "12A"\n{APPLICATION}')
    project.commit()
    project.write("app.py", f'SEAT = "9C"\n{APPLICATION}')
    return project.run("--baseline", "main").out


def test_the_difference_stays_in_view(console):
    assert 'book(… {"seat": "12A"})  book(… {"seat": "9C"})' in console
    assert "[30 other calls]" in console
    assert console.count("[58 steps that both sides share]") == 2
    assert 'app.py: SEAT = [-"12A"-] {+"9C"+}' in console


def test_a_result_is_put_down_to_its_own_tool_when_the_server_uses_an_id_again(project):
    project.server.answer = script(calls(("look", {})), calls(("refund", {})), "Done.")
    tools = [{"name": name, "parameters": {"type": "object"}, "returns": f"{name}ed"} for name in ("look", "refund")]
    project.suite(prompt={"template": "{{q}}", "tools": tools})
    console = project.run().out
    assert "look returns looked" in console
    assert "refund returns refunded" in console
