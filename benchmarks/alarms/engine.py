"""A pull request through the whole engine: a git baseline, real HTTP to a model on loopback, and the reports."""

import json
import re
import shutil
from pathlib import Path
from time import perf_counter

from harness import loopback
from harness.files import commit, write

import promptjury
from alarms.model import SeededModel

_RIGHT = "a-right-answer"
_WRONG = "a-wrong-answer"
_ASKED = re.compile(rb"(base|head) prompt, suite (\d+), case (\d+)")


class Engine:
    def __init__(self, root: Path, model: SeededModel, delay: float) -> None:
        self.model = model
        self._root = root
        self._delay = delay

    @classmethod
    async def start(cls, root: Path, model: SeededModel, delay: float = 0) -> "Engine":
        """Commits suites of the shape that this model has."""
        engine = cls(root, model, delay)
        url = await loopback.serve(engine._respond)
        write(root, {"promptjury.yaml": {"providers": {"local": loopback.provider(url)}}})
        for number, edit in enumerate(model.edits):
            write(root, {f"evals/suite-{number:02}.eval.json": _suite(number, len(edit.base), model.judge_error)})
        engine._check_out("base")
        commit(root)
        return engine

    async def compare(self) -> tuple[str, bool]:
        """The report's status, and whether it names the first suite's first case as regressed."""
        self._check_out("head")
        report = await promptjury.run_async(self._root, baseline="main", cache="off")
        is_named = report.runs[0].results[0].change == "regressed"
        shutil.rmtree(self._root / ".promptjury")
        return report.status, is_named

    async def time_main_and_pull_request(self) -> tuple[float, float]:
        started = perf_counter()
        await promptjury.run_async(self._root)
        main_finished = perf_counter()
        self._check_out("head")
        await promptjury.run_async(self._root, baseline="main")
        return main_finished - started, perf_counter() - main_finished

    def _check_out(self, side: str) -> None:
        write(self._root, {"evals/prompt.txt": side + " prompt, suite {{suite}}, case {{number}}"})

    def _respond(self, path: str, body: bytes) -> loopback.Response:
        name = json.loads(body)["model"]
        if name == "judge":
            answer = json.dumps({"reasoning": "As drawn.", "score": self.model.judge(_RIGHT.encode() in body)})
        else:
            side, suite, case = _ASKED.findall(body)[0]
            answer = _RIGHT if self.model.answers_rightly(int(suite), side.decode(), int(case)) else _WRONG
        return loopback.Response(loopback.completion(name, answer), delay=self._delay)


def _suite(number: int, cases: int, judge_error: float) -> dict[str, object]:
    """It has two assertions, so that the rule for a suite's parts is at work too."""
    check = {"type": "exact_match", "value": _RIGHT}
    if judge_error:
        check = {"type": "rubric_judge", "rubric": "The answer is right.", "provider_id": "local/judge"}
    return {
        "prompt": {"file": "prompt.txt", "model": "local/candidate"},
        "cases": [{"id": f"case-{case}", "suite": number, "number": case} for case in range(cases)],
        "assertions": [check, {"type": "contains", "value": "answer"}],
        "verdict": {"regression": "fail"},
    }
