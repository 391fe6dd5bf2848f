"""The edits that the gate is tried on, each as every case's chance of passing, and what the gate should achieve."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from pathlib import Path
from random import Random

Chances = list[float]


@dataclass(frozen=True)
class Edit:
    """One suite before and after a change."""

    base: Chances
    head: Chances
    cached: Chances | None = None
    """The baseline's chances when its first replies were cached, if the model has drifted since."""


@dataclass(frozen=True)
class Target:
    most_red: float | None = None
    least_red: float | None = None
    most_calls: float | None = None


@dataclass(frozen=True)
class Scenario:
    title: str
    draw: Callable[[Random], list[Edit]]
    """Gives the suites of one pull request."""
    target: Target = Target()
    judge_error: float = 0.0
    """How often a judge gives the wrong verdict. At 0 there is no judge, and the output is compared."""
    does_harm: bool = False
    must_name_first_case: bool = False
    cost: int = 1
    """A costly scenario gets this many times fewer trials."""


def usual_suite(rng: Random, cases: int) -> Chances:
    """80% of the cases always pass, 5% always fail, and the rest pass with a chance from 0.3 to 0.9."""
    stable = [1.0] * (cases * 80 // 100)
    failing = [0.0] * (cases * 5 // 100)
    flaky = [rng.uniform(0.3, 0.9) for _ in range(cases - len(stable) - len(failing))]
    return stable + failing + flaky


def first_cases_fall(number: int, to: float = 0.0, cases: int = 100, suites: int = 1) -> Callable[[Random], list[Edit]]:
    """In the first suite. Any others are edited harmlessly."""

    def draw(rng: Random) -> list[Edit]:
        first, *others = [usual_suite(rng, cases) for _ in range(suites)]
        return [Edit(first, [to] * number + first[number:]), *(Edit(base, base) for base in others)]

    return draw


def after_drift(rng: Random) -> list[Edit]:
    cached = usual_suite(rng, 100)
    now = [0.0] * 10 + cached[10:]
    return [Edit(now, now, cached)]


harmless = first_cases_fall(0)

SIMULATED = {
    "harmless": Scenario("Harmless", harmless, Target(most_red=0.02, most_calls=1.5)),
    "noisy-judge": Scenario(
        "Harmless, with a judge that is wrong one time in ten",
        harmless,
        Target(most_red=0.03, most_calls=4),
        judge_error=0.1,
        cost=2,
    ),
    "drift": Scenario("Harmless, after drift has broken ten cases", after_drift, Target(most_red=0.03, most_calls=4)),
    "broken-1": Scenario(
        "One case broken, and named",
        first_cases_fall(1),
        Target(least_red=0.97, most_calls=1.7),
        does_harm=True,
        must_name_first_case=True,
    ),
    "halved": Scenario(
        "Five cases fall to 0.5", first_cases_fall(5, 0.5), Target(least_red=0.9, most_calls=3), does_harm=True
    ),
    "erosion": Scenario(
        "Every stable case falls to 0.9",
        first_cases_fall(80, 0.9),
        Target(least_red=0.9, most_calls=7.5),
        does_harm=True,
    ),
    "broken-all": Scenario(
        "Every case broken", first_cases_fall(100), Target(least_red=1, most_calls=4), does_harm=True, cost=4
    ),
    "harmless-20-suites": Scenario(
        "20 suites: harmless", first_cases_fall(0, suites=20), Target(most_red=0.05), cost=10
    ),
    "broken-1-20-suites": Scenario(
        "20 suites: one case broken, and named",
        first_cases_fall(1, suites=20),
        Target(least_red=0.95),
        does_harm=True,
        must_name_first_case=True,
        cost=10,
    ),
}
for size, cost in ((10, 1), (2000, 20), (20000, 200)):
    SIMULATED[f"harmless-{size}"] = Scenario(f"{size:,} cases: harmless", first_cases_fall(0, cases=size), cost=cost)
    SIMULATED[f"broken-1-{size}"] = Scenario(
        f"{size:,} cases: one broken, and named",
        first_cases_fall(1, cases=size),
        does_harm=True,
        must_name_first_case=True,
        cost=cost,
    )

_DROPS = {
    "no-worse": ("no worse", lambda points: points <= 0),
    "5-worse": ("5 to 10 points worse", lambda points: 5 <= points < 10),
    "10-worse": ("10 or more points worse", lambda points: points >= 10),
}
_REAL_TARGETS = {
    ("llmbar", 100, "no-worse"): Target(most_red=0.025, most_calls=2.5),
    ("cruxeval", 100, "no-worse"): Target(most_red=0.025, most_calls=4.5),
    ("llmbar", 100, "5-worse"): Target(least_red=0.8),
    ("cruxeval", 100, "5-worse"): Target(least_red=0.7),
}


def real_scenarios(folder: Path) -> dict[str, Scenario]:
    """Each CSV file has a row for each case and a column for each MODEL/PROMPT, with that case's chance of passing."""
    scenarios = {}
    for file in sorted(folder.glob("*.csv")):
        for cases in (20, 100, 400):
            for kind, (title, _) in _DROPS.items():
                scenarios[f"{file.stem}-{cases}-{kind}"] = Scenario(
                    f"{file.stem}, {cases} cases: {title}",
                    _real_edit(file, cases, kind),
                    _real_target(file.stem, cases, kind),
                    does_harm=kind != "no-worse",
                    cost=max(cases // 200, 1),
                )
    return scenarios


def _real_target(name: str, cases: int, kind: str) -> Target:
    if cases < 100:
        return Target()
    if kind == "10-worse":
        return Target(least_red=0.96)
    if cases == 400:
        return Target(most_red=0.01, most_calls=2) if kind == "no-worse" else Target(least_red=0.92)
    return _REAL_TARGETS.get((name, cases, kind), Target())


def _real_edit(file: Path, cases: int, kind: str) -> Callable[[Random], list[Edit]]:
    """Draws pairs of prompts and subsets of the cases, until the true change on the subset is of this kind."""
    _, is_of_this_kind = _DROPS[kind]

    def draw(rng: Random) -> list[Edit]:
        while True:
            before, after = rng.choice(_pairs_of_prompts(file))
            rows = rng.sample(range(len(before)), cases)
            edit = Edit([before[row] for row in rows], [after[row] for row in rows])
            if is_of_this_kind(round(100 * (sum(edit.base) - sum(edit.head)) / cases, 6)):
                return [edit]

    return draw


@cache
def _pairs_of_prompts(file: Path) -> list[tuple[Chances, Chances]]:
    with file.open(newline="", encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    by_model: dict[str, list[Chances]] = {}
    for column in rows[0]:
        model = column.rpartition("/")[0]
        by_model.setdefault(model, []).append([float(row[column]) for row in rows])
    return [pair for prompts in by_model.values() for pair in permutations(prompts, 2)]
