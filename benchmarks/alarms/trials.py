"""One trial is one pull request. It goes through the whole engine, or through the rules alone, which is far quicker."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from alarms.engine import Engine
from alarms.model import SeededModel
from alarms.rules import compare_by_rules
from alarms.scenarios import Scenario


@dataclass(frozen=True)
class Trial:
    status: str
    named_first_case: bool
    calls: float


def model_for(scenario: Scenario, seed: str) -> SeededModel:
    return SeededModel(f"{seed} replies", scenario.draw(Random(seed)), scenario.judge_error)


def through_rules(scenario: Scenario, seeds: list[str]) -> list[Trial]:
    trials = []
    for seed in seeds:
        model = model_for(scenario, seed)
        status, named = compare_by_rules(model)
        trials.append(Trial(status, named, model.calls_per_case))
    return trials


def through_engine(scenario: Scenario, seeds: list[str]) -> list[Trial]:
    async def run_all(folder: Path) -> list[Trial]:
        engine = await Engine.start(folder, model_for(scenario, seeds[0]))
        trials = []
        for seed in seeds:
            engine.model = model_for(scenario, seed)
            status, named = await engine.compare()
            trials.append(Trial(status, named, engine.model.calls_per_case))
        return trials

    with TemporaryDirectory() as folder:
        return asyncio.run(run_all(Path(folder)))


def waits(scenario: Scenario, seeds: list[str]) -> list[float]:
    """How long each verdict takes with replies of one second and a cached baseline, in multiples of a plain run."""

    async def time_one(folder: Path, seed: str) -> float:
        engine = await Engine.start(folder, model_for(scenario, seed), delay=1)
        plain, compared = await engine.time_main_and_pull_request()
        return compared / plain

    ratios = []
    for seed in seeds:
        with TemporaryDirectory() as folder:
            ratios.append(asyncio.run(time_one(Path(folder), seed)))
    return ratios
