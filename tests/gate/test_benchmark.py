"""The gate's benchmark still runs, and the rules still meet their targets in it."""

import subprocess
import sys

from support.project import REPOSITORY, shared


def table(*arguments):
    """The cells of each row, by its title."""
    command = [sys.executable, REPOSITORY / "benchmarks/gate.py", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    rows = [line[2:-2].split(" | ") for line in done.stdout.splitlines() if line.startswith("|")]
    return {title: cells for title, *cells in rows[2:]}


def test_the_whole_engine_catches_a_broken_case_and_passes_a_noisy_judge():
    broken, judged = table("broken-1", "noisy-judge", "--trials", 2).values()
    assert broken[1] == "100%"
    assert judged[1] == "0%"


def test_the_rules_meet_their_targets_on_the_simulated_suite():
    rows = table("harmless", "drift", "broken-1", "halved", "erosion", "broken-all", "--rules-only", "--trials", 200)
    assert [cells[-1] for cells in rows.values()] == ["met"] * 6


def test_the_rules_meet_their_targets_on_real_edits():
    scenarios = [f"{name}-100-{kind}" for name in ("llmbar", "cruxeval") for kind in ("no-worse", "10-worse")]
    rows = table(*scenarios, "--edits", shared("data/edits"), "--rules-only", "--trials", 200)
    assert [cells[-1] for cells in rows.values()] == ["met"] * 4
