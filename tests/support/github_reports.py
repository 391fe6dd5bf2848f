"""Reports written out by hand, for shapes that would take a run thousands of calls to reach."""

from datetime import UTC, datetime

from promptjury.common.problems import Source
from promptjury.model.attempt import Attempt
from promptjury.model.comparison import Confirmation, Draws
from promptjury.model.gate import Gate
from promptjury.model.grades import AssertionResult
from promptjury.model.results import BaseResult, CaseResult
from promptjury.model.run import Report, Run
from promptjury.model.suite import Sampling
from promptjury.model.summary import Check, Summary


def case(number, *, name=None, passed=False, output="Venus", reason="wrong planet", score=0, change=None):
    status = "passed" if passed else "failed"
    graded = AssertionResult(
        label="planet", type="contains", status="completed", passed=passed, score=score, reason=reason, duration_ms=0
    )
    return CaseResult(
        id=name or f"case-{number}",
        status=status,
        score=score,
        change=change,
        position=number,
        digest="",
        source=Source("evals/cases.jsonl", number + 1),
        variables={"question": name or "Which planet is red?"},
        attempts=[Attempt(status=status, output=output, assertions=[graded])],
        base=change and _passing_baseline(sampled_again=change in ("regressed", "flaky")),
    )


def _passing_baseline(sampled_again):
    confirmation = Confirmation(planned=24, base=Draws(passed=4), head=Draws(failed=4)) if sampled_again else None
    return BaseResult(status="passed", attempts=[Attempt(status="passed", output="Mars")], confirmation=confirmation)


def check(type="passing_threshold", status="failed", reason="pass rate is below 90%", name=None):
    return Check(id=name or type, type=type, status=status, reason=reason, source=Source("evals/planets.eval.yaml", 7))


def run(results, *, status="failed", suite="planets", checks=None, reason="the gate decided", **fields):
    passed = sum(result.status == "passed" for result in results)
    return Run(
        id=suite,
        suite=suite,
        model="local/small",
        status=status,
        reason=reason,
        source=Source("evals/planets.eval.yaml"),
        argument="evals/planets.eval.yaml",
        prompt_version="1",
        suite_digest="",
        grading_digest="",
        started_at=datetime(2027, 1, 1, tzinfo=UTC),
        sampling=Sampling(),
        gate=Gate(),
        summary=Summary(total=len(results), passed=passed, failed=len(results) - passed),
        checks=([] if status == "ungated" else [check(status=status)]) if checks is None else checks,
        results=results,
        **fields,
    )


def report(*runs, **fields):
    status = min((each.status for each in runs), key=["failed", "inconclusive", "passed", "ungated"].index)
    return Report(status=status, runs=list(runs), **fields)
