"""One trial: a run on `main` fills the cache, and then each scenario's pull request is compared with `main`."""

import asyncio
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from harness import loopback
from harness.files import commit, write

import promptjury
from alarms.model import RIGHT, SeededModel, prompt
from alarms.scenarios import CASES, SCENARIOS, World


@dataclass(frozen=True)
class Outcome:
    scenario: str
    status: str
    edited: set[str]
    """The cases whose chance the edit changed."""
    named: set[str]
    """The cases that the run marked as regressed."""
    calls: int
    any_flip: bool
    rate_fell: bool

    @property
    def caught(self) -> bool:
        return self.status == "failed" and self.edited <= self.named


def _case_id(case: int) -> str:
    return f"case-{case}"


class Repository:
    def __init__(self, root: Path, world: World, url: str) -> None:
        self._root, self._state, self._saved = root, root / ".promptjury", root.with_name(f"{root.name}-saved")
        compared = {"type": "exact_match", "value": RIGHT}
        judged = {"type": "rubric_judge", "rubric": "The answer is right.", "provider_id": "local/judge"}
        suite = {
            "prompt": {"file": "prompt.txt", "model": "local/candidate"},
            "cases": [{"id": _case_id(case), "number": case} for case in CASES],
            "assertions": [judged if world.judge_error else compared],
            "verdict": {"regression": "fail"},
        }
        config = {"providers": {"local": loopback.provider(url)}}
        write(root, {"promptjury.yaml": config, "evals/suite.eval.json": suite, "evals/prompt.txt": prompt("base")})
        commit(root)

    async def run_main(self) -> None:
        """From nothing. Its cache and history are saved, as a workflow saves them."""
        write(self._root, {"evals/prompt.txt": prompt("base")})
        await promptjury.run_async(self._root)
        shutil.rmtree(self._saved, ignore_errors=True)
        self._state.rename(self._saved)

    async def run_pull_request(self) -> tuple[str, set[str]]:
        """The status, and the ids of the regressed cases."""
        shutil.copytree(self._saved, self._state)
        write(self._root, {"evals/prompt.txt": prompt("head")})
        report = await promptjury.run_async(self._root, baseline="main")
        regressed = {result.id for result in report.runs[0].results if result.change == "regressed"}
        shutil.rmtree(self._state)
        return report.status, regressed


def run_trials(trials: dict[str, list[str]]) -> list[Outcome]:
    """From each trial's seed to the names of its scenarios."""
    with TemporaryDirectory() as folder:
        return asyncio.run(_run_trials(Path(folder), trials))


async def _run_trials(folder: Path, trials: dict[str, list[str]]) -> list[Outcome]:
    model = SeededModel()
    url = await loopback.serve(model.respond)
    worlds = list(dict.fromkeys(SCENARIOS[name].world for names in trials.values() for name in names))
    outcomes = []
    for number, world in enumerate(worlds):
        repository = Repository(folder / str(number), world, url)
        for seed, names in trials.items():
            if here := [name for name in names if SCENARIOS[name].world == world]:
                outcomes += await _trial(repository, model, seed, world, here)
    return outcomes


async def _trial(
    repository: Repository, model: SeededModel, seed: str, world: World, names: list[str]
) -> list[Outcome]:
    before = world.chances(Random(seed))
    model.prepare(seed, {"base": before}, world.judge_error, {})
    await repository.run_main()
    cached, outcomes = model.draws, []
    for name in names:
        scenario, rng = SCENARIOS[name], Random(f"{seed} {name}")
        base = before | scenario.drift(before, rng)
        edited = scenario.edit(base, rng)
        model.prepare(f"{seed} {name}", {"base": base, "head": base | edited}, world.judge_error, cached)
        status, regressed = await repository.run_pull_request()
        then, now = model.first_passes("base"), model.first_passes("head")
        naive = bool(then - now), len(now) < len(then)
        outcomes.append(Outcome(name, status, set(map(_case_id, edited)), regressed, model.candidate_calls, *naive))
    return outcomes
