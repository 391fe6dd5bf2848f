"""Pairwise judging of a whole run: after a comparison's cases have run, or of two stored runs."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from promptjury.calls.cache import Cache, CacheMode
from promptjury.calls.call_id import CallId
from promptjury.calls.caller import Caller
from promptjury.calls.client import ModelClient
from promptjury.common.problems import Problem
from promptjury.common.tasks import for_each
from promptjury.grading.judges import Judges
from promptjury.grading.pairwise import judge_pair, render_rubric
from promptjury.model.preference import PairwiseJudge, Preference
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.project.project import CONFIG, Project
from promptjury.runner.interrupts import run_sync
from promptjury.runner.runner import Runner
from promptjury.storage.store import FOLDER


async def judge_pairs(runner: Runner, cache: CacheMode) -> str | None:
    """Judges the cases that have no verdict yet. Returns why no further call could be made, if that came to pass."""
    run = runner.run
    judge = run.gate.regression_rules.prefer
    if not judge or not run.comparison or run.comparison.exempt:
        return None
    suite = runner.head.run.suite
    run.comparison.preference = Preference(rubric=judge.rubric, model=judge.provider_id or suite.default_judge or "")
    halts: list[str] = []

    async def judge_and_store(position: int) -> None:
        result = runner.results.at(position)
        assert result
        case = suite.cases[position]
        judges = Judges(suite.default_judge, runner.head.caller(case, cache))
        rubric = render_rubric(judge, case.fields_with(suite.prompt.vars))
        result.preference = await judge_pair(judge, rubric, result, run.input_fields, judges)
        halts.extend(judges.halts)
        runner.results.put(result)
        runner.progress.advance(None)

    positions = [result.position for result in runner.results if _awaits_verdict(result)]
    runner.progress.expect(len(positions), "Judging the outputs in pairs")
    await for_each(positions, judge_and_store, at_once=runner.cases_at_once)
    return next(iter(halts), None)


def _awaits_verdict(result: CaseResult) -> bool:
    has_verdict = result.preference is not None and result.preference.outcome != "errored"
    return result.base is not None and not has_verdict


def stored_run_judge(project: Project, rubric: str, model: str | None, runs: Sequence[Run]) -> Callable[[Run], Run]:
    """For `compare --prefer`: a function that adds the judge's verdicts to a run that stands beside its baseline.

    Raises Problem, before any call, if these runs cannot be judged.
    """
    if not rubric.strip():
        raise Problem("`--prefer` is empty", 'Give it a question, as in --prefer "Which answer is more useful?".')
    if any(run.outputs_omitted for run in runs):
        raise Problem("a run was stored with `--omit-outputs`, so it has no outputs to judge", "Run it again without.")
    model = model or project.config.defaults.judge
    if not model:
        raise Problem("`--prefer` has no judge", f"Add `--judge PROVIDER/MODEL`, or set `defaults.judge` in {CONFIG}.")
    judge = PairwiseJudge(rubric, project.full_name(model))
    missing = project.provider(model).missing_setup()
    if missing:
        raise missing
    return lambda run: run_sync(_judge_stored_run(project, judge, run))


async def _judge_stored_run(project: Project, judge: PairwiseJudge, run: Run) -> Run:
    assert run.comparison and judge.provider_id
    results = list(run.results)
    rubrics = [render_rubric(judge, _fields_of(result)) for result in results]
    client = ModelClient(cache=Cache(project.root / FOLDER))
    calls = replace(run.calls)

    async def judge_case(index: int) -> None:
        result = results[index]
        caller = Caller(client, project, project, CallId(run.suite, run.model, result.id), "use", calls)
        preference = await judge_pair(judge, rubrics[index], result, run.input_fields, Judges(None, caller))
        results[index] = replace(result, preference=preference)

    try:
        at_once = client.pool.connection(project, judge.provider_id).concurrency
        await for_each(range(len(results)), judge_case, at_once=at_once)
    finally:
        await client.aclose()
    comparison = replace(run.comparison, preference=Preference(rubric=judge.rubric, model=judge.provider_id))
    return replace(run, results=results, comparison=comparison, calls=calls)


def _fields_of(result: CaseResult) -> dict[str, Any]:
    return {**result.variables, "id": result.id, "metadata": result.metadata}
