"""Trials' outcomes as rates, and those against their targets."""

from collections.abc import Iterable
from statistics import mean

from harness import markdown

from alarms.scenarios import SCENARIOS
from alarms.trials import Outcome
from promptjury.gate.statistics import wilson

# The scenario, what is measured, its value in one trial, the target, and whether a mean meets it.
TARGETS = [
    ("harmless", "False alarms", lambda trial: trial.status != "passed", "at most 3%", lambda rate: rate <= 0.03),
    ("harmless", "Mean calls", lambda trial: trial.calls, "at most 135", lambda calls: calls <= 135),
    ("broken-1", "Caught and named", lambda trial: trial.caught, "at least 95%", lambda rate: rate >= 0.95),
    ("noisy-judge", "False alarms", lambda trial: trial.status != "passed", "under 5%", lambda rate: rate < 0.05),
    ("drift", "False alarms", lambda trial: trial.status != "passed", "under 5%", lambda rate: rate < 0.05),
]


def rate(events: Iterable[bool]) -> str:
    events = list(events)
    low, high = wilson(sum(events), len(events))
    return f"{mean(events):.1%} ({sum(events):,}/{len(events):,}; {low * 100:.1f}–{high * 100:.1f})"


def print_targets(outcomes: dict[str, list[Outcome]]) -> None:
    markdown.paragraph("## Targets")
    markdown.paragraph("A false alarm is any status but `passed`. Each rate has its count and 95% Wilson interval.")
    markdown.header("Scenario", "Measure", "Result", "Target", "")
    for name, measure, value, target, meets in TARGETS:
        if values := [value(trial) for trial in outcomes.get(name, [])]:
            shown = rate(values) if isinstance(values[0], bool) else f"{mean(values):.1f}"
            markdown.row(SCENARIOS[name].title, measure, shown, target, markdown.verdict(meets(mean(values))))


def print_scenarios(outcomes: dict[str, list[Outcome]]) -> None:
    markdown.paragraph("## Every scenario")
    markdown.paragraph(
        "Cases named as regressed are means over the trials. Calls are those to the candidate, on either side, once "
        "the base is cached. The last two columns are how often a naive gate would have failed the same runs, from "
        "each case's first sample on each side."
    )
    markdown.header(
        "Scenario",
        "Failed",
        "Changed cases named",
        "Others named",
        "Inconclusive",
        "Mean calls",
        "Any flip",
        "Rate fell",
    )
    for name, trials in outcomes.items():
        markdown.row(
            SCENARIOS[name].title,
            rate(trial.status == "failed" for trial in trials),
            f"{mean(len(trial.named & trial.edited) for trial in trials):.2f} of {len(trials[0].edited)}",
            f"{mean(len(trial.named - trial.edited) for trial in trials):.3f}",
            sum(trial.status == "inconclusive" for trial in trials),
            f"{mean(trial.calls for trial in trials):.1f}",
            rate(trial.any_flip for trial in trials),
            rate(trial.rate_fell for trial in trials),
        )
