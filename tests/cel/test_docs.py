import json
import re
from pathlib import Path

import celpy
import pytest
from celpy.adapter import CELJSONEncoder

from promptjury.cel import EvaluationError, compile_expression
from promptjury.cel.library import FUNCTIONS

PAGE = (Path(__file__).parents[2] / "docs/cel.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


BINDINGS = json.loads(blocks("json"))


@pytest.mark.parametrize("line", blocks("cel").splitlines())
def test_an_example_has_the_value_in_its_comment(line):
    assert json.dumps(compile_expression(line).evaluate(BINDINGS)) == line.rpartition("// ")[2]


@pytest.mark.parametrize("line", blocks("text").splitlines())
def test_a_failure_reads_as_shown(line):
    expression = compile_expression(line.partition(": ")[0])
    try:
        assert expression.evaluate(BINDINGS) is False
        message = expression.explain(BINDINGS)
    except EvaluationError as error:
        message = str(error)
    assert message == line


def test_the_opening_assertion_needs_no_judge_for_a_bad_output():
    source = blocks("yaml").partition("expression: ")[2]
    assert compile_expression(source).evaluate({"output": {"ok": False}}) is False


def test_every_function_is_listed():
    named = [name.lstrip(".") for name in FUNCTIONS if "_" not in name]
    assert [name for name in named if not re.search(rf"`{name}[`(]", PAGE)] == []


def outcome(evaluate):
    try:
        return f"`{json.dumps(evaluate())}`"
    except Exception:
        return "an error"


def by_cel_python(source):
    environment = celpy.Environment()
    value = environment.program(environment.compile(source)).evaluate({})
    return CELJSONEncoder.to_python(value)


@pytest.mark.parametrize(
    ("source", "right", "theirs"),
    re.findall(r"(?m)^\|.*?\| `(.*?)` \| (.*?) \| (.*?) \|$", PAGE.partition("## What comes from cel-python")[2]),
)
def test_each_part_that_is_ours_is_one_that_cel_python_gets_wrong(source, right, theirs):
    assert outcome(lambda: compile_expression(source).evaluate({})) == right
    assert outcome(lambda: by_cel_python(source)) == theirs
