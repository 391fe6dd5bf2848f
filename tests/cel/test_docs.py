import json
import re
from pathlib import Path

import pytest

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
