"""The suite as each case's chance of passing, and what each scenario does to those chances."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

STABLE, FAILING, FLAKY = range(80), range(80, 85), range(85, 100)
CASES = range(100)

Chances = dict[int, float]
Change = Callable[[Chances, Random], Chances]
"""From every case's chance, the new chances of the cases that change."""


def flaky_chances(rng: Random) -> Chances:
    return {case: rng.uniform(0.3, 0.9) for case in FLAKY}


@dataclass(frozen=True)
class World:
    """How things stood when the base was cached."""

    stable: float = 1.0
    judge_error: float = 0.0
    """How often a judge gives the wrong verdict. At 0 there is no judge, and the output is compared."""

    def chances(self, rng: Random) -> Chances:
        return dict.fromkeys(STABLE, self.stable) | dict.fromkeys(FAILING, 0.0) | flaky_chances(rng)


def nothing(chances: Chances, rng: Random) -> Chances:
    return {}


def stable_fall(count: int, to: float = 0.0) -> Change:
    return lambda _, rng: dict.fromkeys(rng.sample(STABLE, count), to)


@dataclass(frozen=True)
class Scenario:
    title: str
    edit: Change = nothing
    """What the new prompt does."""
    drift: Change = nothing
    """What has happened to the model, under both prompts, since the base was cached."""
    world: World = World()


SCENARIOS = {
    "harmless": Scenario("Harmless edit"),
    "broken-1": Scenario("One stable case broken", stable_fall(1)),
    "noisy-judge": Scenario("Harmless edit, with a judge wrong one time in ten", world=World(judge_error=0.1)),
    "drift": Scenario("Harmless edit, after the model has broken ten cases", drift=stable_fall(10)),
    "broken-3": Scenario("Three stable cases broken", stable_fall(3)),
    "broken-5": Scenario("Five stable cases broken", stable_fall(5)),
    "broken-10": Scenario("Ten stable cases broken", stable_fall(10)),
    "erosion": Scenario("Every stable case falls to 0.9", stable_fall(len(STABLE), 0.9)),
    "nearly-stable": Scenario("Stable cases at 0.98, one falls to 0.02", stable_fall(1, 0.02), world=World(0.98)),
    "halved": Scenario("Five stable cases fall to 0.5", stable_fall(5, 0.5)),
    "flakier": Scenario("Every flaky case loses 0.2", lambda was, _: {case: was[case] - 0.2 for case in FLAKY}),
    "redrawn": Scenario("Flaky cases' chances redrawn, with the same mean", lambda _, rng: flaky_chances(rng)),
}
