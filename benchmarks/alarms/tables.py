"""Trials as rates, against their targets."""

from statistics import mean

from harness import markdown

from alarms.scenarios import Scenario, Target
from alarms.trials import Trial
from promptjury.gate.statistics import wilson
from promptjury.model.figures import percent, rate


def print_header() -> None:
    markdown.paragraph(
        "For an edit that does no harm, red is any status but `passed`. For one that does, it is `failed`. "
        "Calls are the candidate's, as a mean in multiples of one plain run, with the baseline's first replies cached."
    )
    markdown.header("The change", "Trials", "Red", "95% CI", "Calls", "Target", "")


def print_row(scenario: Scenario, trials: list[Trial]) -> None:
    red = sum(_is_red(scenario, trial) for trial in trials)
    calls = mean(trial.calls for trial in trials)
    low, high = wilson(red, len(trials))
    wanted = _described(scenario.target)
    markdown.row(
        scenario.title,
        f"{len(trials):,}",
        rate(red, len(trials)),
        f"{percent(low)} to {percent(high)}",
        f"{calls:.2f}",
        wanted,
        markdown.verdict(_is_met(scenario.target, red / len(trials), calls)) if wanted else "",
    )


def _is_red(scenario: Scenario, trial: Trial) -> bool:
    if not scenario.does_harm:
        return trial.status != "passed"
    return trial.status == "failed" and (trial.named_first_case or not scenario.must_name_first_case)


def _described(target: Target) -> str:
    parts = []
    if target.most_red is not None:
        parts.append(f"at most {percent(target.most_red)}")
    if target.least_red is not None:
        parts.append(f"at least {percent(target.least_red)}")
    if target.most_calls is not None:
        parts.append(f"{target.most_calls:g} calls")
    return ", ".join(parts)


def _is_met(target: Target, red: float, calls: float) -> bool:
    if target.most_red is not None and red > target.most_red:
        return False
    if target.least_red is not None and red < target.least_red:
        return False
    return target.most_calls is None or calls <= target.most_calls
