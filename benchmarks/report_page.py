"""The HTML report of a large run: its size, and how soon it is usable and filters in Chromium.

    python benchmarks/report_page.py [CASES]

The run is a real one, against a Python target. Its outputs are 400 bytes of random letters in words, which compress
worse than prose, and each case sends the same 4 kB system prompt. One case in ten fails.
"""

import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory

import msgspec
from playwright.sync_api import sync_playwright

from promptjury.model.run import Report
from promptjury.reports import render

REPEATS = 5
FILTERS = {
    "search, one letter": "q=e",
    "search, no match": "q=nowhere0",
    "search, expression": "q=/qu\\w%2Bz/ -abc",
    "status": "status=failed",
    "assertion": "assertion=topic",
    "metadata": "meta.topic=refund",
}
# From the change of the address to the frame that shows its result.
TIME_FILTER = """async (filter) => {
  const go = (hash) => new Promise((done) => {
    addEventListener("hashchange", () => requestAnimationFrame(() => setTimeout(done)), { once: true });
    location.hash = hash;
  });
  const start = performance.now();
  await go(`view=cases&${filter}`);
  const took = performance.now() - start;
  await go("view=cases");
  return took;
}"""
TARGET = """
from pathlib import Path

OUTPUTS = Path(__file__).with_name("outputs.txt").read_text().splitlines()

def answer(request):
    return OUTPUTS[request["number"]]
"""


def write_project(folder: Path, cases: int) -> None:
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices(ascii_lowercase, k=rng.randint(2, 9))) for _ in range(20_000)]

    def words(length: int) -> str:
        return " ".join(rng.choices(vocabulary, k=length // 3))[:length]

    rows = []
    outputs = []
    for number in range(cases):
        topic = rng.choice(["refund", "charge", "parcel", "access"])
        rows.append(json.dumps({"number": number, "question": words(60), "topic": topic}))
        outputs.append(json.dumps({"topic": topic if number % 10 else "others", "reply": words(368)}))
    suite = {
        "target": "app",
        "prompt": {
            "messages": [{"role": "system", "content": words(4000)}, {"role": "user", "content": "{{question}}"}]
        },
        "dataset": {"file": "cases.jsonl", "metadata": ["topic"]},
        "assertions": [
            {"type": "contains", "value": "reply"},
            {"type": "json_field", "label": "topic", "field": "topic", "expected": "{{topic}}"},
        ],
    }
    files = {
        "promptjury.yaml": "providers: {app: {type: python, function: 'app:answer'}}",
        "app.py": TARGET,
        "outputs.txt": "\n".join(outputs),
        "cases.jsonl": "\n".join(rows),
        "large.eval.json": json.dumps(suite),
    }
    for name, text in files.items():
        (folder / name).write_text(text)


def time_rendering(results: Path) -> float:
    report = msgspec.json.decode(results.read_bytes(), type=Report)
    start = time.perf_counter()
    "".join(render(report, "html"))
    return time.perf_counter() - start


def time_browser(file: Path) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in ("usable", *FILTERS)}
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for _ in range(REPEATS):
            with browser.new_context() as context:
                page = context.new_page()
                page.goto(f"{file.as_uri()}#view=cases", wait_until="commit")
                listed = page.wait_for_function("() => document.querySelector('.case-row') && performance.now()")
                times["usable"].append(listed.json_value())
                for name, fragment in FILTERS.items():
                    times[name].append(page.evaluate(TIME_FILTER, fragment))
    return times


def main(cases: int = 10_000) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder, cases)
        command = [Path(sys.executable).with_name("promptjury"), "run", "large.eval.json"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        page = folder / "promptjury-report" / "index.html"
        print(f"{'cases':<22}{cases:>8,}")
        print(f"{'size':<22}{page.stat().st_size / 1e6:>8.2f} MB")
        print(f"{'written in':<22}{time_rendering(page.with_name('results.json')) * 1000:>8.0f} ms")
        for what, taken in time_browser(page).items():
            print(f"{what:<22}{median(taken):>8.0f} ms (median of {REPEATS}; slowest {max(taken):.0f})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
