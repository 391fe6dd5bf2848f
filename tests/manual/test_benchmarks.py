"""The benchmarks still run, at tiny sizes and without the peers. Nothing here depends on how long they take."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def table_rows(script, arguments):
    done = subprocess.run([sys.executable, BENCHMARKS / script, *arguments.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [line[2:-2].split(" | ") for line in done.stdout.splitlines() if line.startswith("|")]


def speed(arguments):
    return {name: cells for name, *cells in table_rows("run.py", f"{arguments} --no-install --peers none --repeat 1")}


def test_every_target_is_measured():
    rows = speed("small agent wide budgets --scale 0.002")
    assert rows["small"][2:4] == ["skipped", "skipped"]
    assert "0 lost" in rows["wide"][-2]
    assert rows["cached"][1].endswith(", 0 calls")
    for name in ("wide", "cached", "100k", "long-replies", "help", "validate-small", "size"):
        assert rows[name][-1] in ("met", "**missed**")


def test_each_feature_does_the_work_that_it_names():
    rows = speed("features --scale 0.001")
    calls = {name: cells[4].partition(" MB, ")[2] for name, cells in rows.items() if cells[3] == "20"}
    assert calls == {
        **dict.fromkeys(["plain", "cel", "documents", "inline", "history", "api-run"], "20 calls"),
        **dict.fromkeys(["validate", "convert", "render", "merge", "report", "listing", "api-evaluate"], ""),
        **dict.fromkeys(["baseline", "action"], "40 calls"),
        "judges": "60 calls",
        "sampling": "100 calls",
    }


def test_each_feature_runs_through_each_interface():
    rows = speed("interfaces --scale 0.001")
    assert all(cell.endswith(" s") for cell in rows["application"][2:])
