"""The HTML report in a browser, which report_page.py measures."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from speed.bench import Bench, WrongResult

TITLE = "The HTML report"
NOTE = "In Chromium. `usable` is the time until the first case is listed; the rest are filters."
COLUMNS = ("Cases", "Figures")


def _page(bench: Bench, cases: int) -> list[object]:
    cases = bench.scaled(cases)
    if not shutil.which("chromium"):
        return [f"{cases:,}", "skipped: needs `chromium`"]
    command = [sys.executable, Path(__file__).parents[2] / "report_page.py", str(cases)]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise WrongResult(done.stderr)
    return [f"{cases:,}", "<br>".join(re.sub(" {2,}", ": ", line) for line in done.stdout.splitlines()[1:])]


ROWS = {"page-1k": lambda bench: _page(bench, 1_000), "page-10k": lambda bench: _page(bench, 10_000)}
