"""A candidate and a judge whose every answer is fixed by the seed, whatever order the calls come in."""

import json
import re
from random import Random

from harness.loopback import Response, completion

from alarms.scenarios import CASES, Chances

RIGHT, WRONG = "a-right-answer", "a-wrong-answer"
_ASKED = re.compile(r"(base|head) prompt, case (\d+)")

Draws = dict[tuple[str, str, int], tuple[bool, ...]]
"""By model, side and case: whether each call so far came out as a pass."""


def prompt(side: str) -> str:
    return side + " prompt, case {{number}}"


class SeededModel:
    def prepare(self, seed: str, chances: dict[str, Chances], judge_error: float, earlier: Draws) -> None:
        self._seed, self._chances, self._judge_error = seed, chances, judge_error
        self.draws, self.candidate_calls = dict(earlier), 0

    def respond(self, path: str, body: bytes) -> Response:
        model, text = json.loads(body)["model"], body.decode()
        side, number = _ASKED.findall(text)[0]
        earlier = self.draws.get(key := (model, side, int(number)), ())
        luck = Random(f"{self._seed} {key} {len(earlier)}").random()
        if model == "judge":
            passed = (RIGHT in text) != (luck < self._judge_error)
            answer = json.dumps({"reasoning": "As drawn.", "score": 100 * passed})
        else:
            self.candidate_calls += 1
            passed = luck < self._chances[side][int(number)]
            answer = RIGHT if passed else WRONG  # repeats are alike, so a judge's cached mistake could be reused
        self.draws[key] = (*earlier, passed)
        return Response(completion(model, answer))

    def first_passes(self, side: str) -> set[int]:
        """What a gate that never looks twice would have seen."""
        grader = "judge" if self._judge_error else "candidate"
        return {case for case in CASES if self.draws[grader, side, case][0]}
