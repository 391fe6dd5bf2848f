import json
from pathlib import Path

import pytest

from promptjury.cel import EvaluationError, ExpressionError, check_types, compile_expression

ORACLE = Path(__file__).parents[3] / "shared/oracles/cel-conformance.jsonl"

pytestmark = pytest.mark.skipif(not ORACLE.exists(), reason="cel-spec's cases are not in ../shared")


@pytest.fixture(scope="module")
def cases():
    return [json.loads(line) for line in ORACLE.read_bytes().splitlines()]


def outcome(case):
    try:
        value = compile_expression(case["expr"]).evaluate({})
    except (ExpressionError, EvaluationError):
        return "passed" if "error" in case else "refused"
    # repr tells 1 from 1.0 and true, and 0.0 from -0.0.
    return "passed" if "value" in case and repr(value) == repr(case["value"]) else "wrong"


def test_only_calls_of_methods_that_do_not_exist_fall_short(cases):
    short = {(case["name"].rpartition("/")[0], result) for case in cases if (result := outcome(case)) != "passed"}
    assert short == {("parse/receiver_function_names", "refused")}


def test_the_manual_gives_the_figure(cases):
    passed = [outcome(case) for case in cases].count("passed")
    assert f"passes {passed} of {len(cases)} cases" in (Path(__file__).parents[2] / "docs/cel.md").read_text("utf-8")


def test_the_type_checker_accepts_every_case_that_has_a_value(cases):
    working = [case["expr"] for case in cases if "value" in case and outcome(case) == "passed"]
    assert [source for source in working if check_types(compile_expression(source), {"x": {}}).findings] == []
