"""How often the regression gate fails a pull request, with and without cause, and how many calls it makes.

Each trial goes through the whole engine, with a git baseline and a seeded model on loopback. The simulated suite has
100 cases: 80 always pass, 5 always fail, and 15 pass with a chance from 0.3 to 0.9. With --edits, it also replays the
recorded outcomes of real models under several prompts.
"""

import argparse
from pathlib import Path
from statistics import median

from alarms.scenarios import SIMULATED, Scenario, real_scenarios
from alarms.tables import print_header, print_row
from alarms.trials import through_engine, through_rules, waits
from harness import markdown

from promptjury.common import VERSION

LONGEST_WAIT = 2


def parse_arguments() -> tuple[argparse.Namespace, dict[str, Scenario]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="which to run; by default, all")
    parser.add_argument("--edits", type=Path, metavar="DIR", help="a folder of CSV files with real outcomes")
    parser.add_argument("--trials", type=int, default=200, help="for each scenario; costly ones get fewer")
    parser.add_argument("--rules-only", action="store_true", help="skip files, calls and reports, which is far quicker")
    parser.add_argument("--timed", type=int, default=0, metavar="N", help="also time N harmless edits, 20 s each")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other trials")
    arguments = parser.parse_args()

    scenarios = SIMULATED | (real_scenarios(arguments.edits) if arguments.edits else {})
    for name in arguments.scenarios:
        if name not in scenarios:
            parser.error(f"there is no scenario `{name}`; choose from {', '.join(scenarios)}")
    return arguments, {name: scenarios[name] for name in arguments.scenarios or scenarios}


def main() -> None:
    arguments, scenarios = parse_arguments()
    run_trials = through_rules if arguments.rules_only else through_engine

    def seeds(name: str, number: int) -> list[str]:
        return [f"{arguments.seed} {name} {trial}" for trial in range(number)]

    print("# The regression gate")
    markdown.paragraph(f"promptjury {VERSION}, seed {arguments.seed}. {markdown.machine()}.")
    print_header()
    for name, scenario in scenarios.items():
        trials = max(arguments.trials // scenario.cost, 1)
        print_row(scenario, run_trials(scenario, seeds(name, trials)))

    if arguments.timed:
        wait = median(waits(SIMULATED["harmless"], seeds("timed", arguments.timed)))
        markdown.paragraph(
            f"With replies of 1 s and 16 calls in flight, the median harmless edit took {wait:.2f} times as long as a "
            f"plain run. The target is {LONGEST_WAIT}: {markdown.verdict(wait <= LONGEST_WAIT)}."
        )


if __name__ == "__main__":
    main()
