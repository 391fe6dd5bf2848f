"""How often the regression gate fails a pull request: the real engine, a git baseline and a seeded model on loopback.

Of 100 cases, 80 always pass, 5 always fail, and 15 pass with a chance drawn from 0.3 to 0.9 in each trial. The base
is cached before the measured run. The same seed gives the same figures, with any number of workers.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor

from alarms.scenarios import SCENARIOS
from alarms.tables import TARGETS, print_scenarios, print_targets
from alarms.trials import Outcome, run_trials
from harness import markdown

from promptjury.common import VERSION

TRIALS_AT_A_TIME = 25


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS), metavar="SCENARIO", help="which to run")
    parser.add_argument("--trials", type=int, default=1000, help="of each scenario that has a target")
    parser.add_argument("--other-trials", type=int, default=200, help="of each of the others")
    parser.add_argument("--seed", type=int, default=0, help="another gives other trials")
    parser.add_argument("--workers", type=int, default=2, help="processes")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario `{min(unknown)}`; choose from {', '.join(SCENARIOS)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    targeted = {name for name, *_ in TARGETS}
    counts = {name: arguments.trials if name in targeted else arguments.other_trials for name in arguments.scenarios}
    trials = [
        (f"{arguments.seed} {number}", [name for name, count in counts.items() if number < count])
        for number in range(max(counts.values()))
    ]
    batches = [dict(trials[start : start + TRIALS_AT_A_TIME]) for start in range(0, len(trials), TRIALS_AT_A_TIME)]
    print("# The regression gate")
    markdown.paragraph(f"promptjury {VERSION}, seed {arguments.seed}. {markdown.machine()}.")
    outcomes: dict[str, list[Outcome]] = {name: [] for name, count in counts.items() if count > 0}
    with ProcessPoolExecutor(arguments.workers) as workers:
        for batch in workers.map(run_trials, batches):
            for outcome in batch:
                outcomes[outcome.scenario].append(outcome)
            print(f"{sum(map(len, outcomes.values())):,} of {sum(counts.values()):,} trials", file=sys.stderr)
    print_targets(outcomes)
    print_scenarios(outcomes)


if __name__ == "__main__":
    main()
