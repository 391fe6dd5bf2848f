"""A committed prompt, an edit of it, and a model that can be told where each goes wrong."""

from collections import Counter

import pytest
from support.model_server import Fail

CASES = [{"id": f"c{n}", "q": f"q{n}"} for n in range(12)]
GATE = {"regression": "fail"}


class Model:
    """Answers `ok` unless `wrong[side]` holds the case's number; a prompt's first word is its side."""

    def __init__(self, project):
        self.project, self.wrong, self.down, self.asked = project, {"old": set(), "new": set()}, {}, Counter()
        self.script = {}
        project.server.answer = self

    def __call__(self, call):
        side, number = call.last.split()[0], int(call.last.rpartition("q")[2])
        self.asked[side, number] += 1
        if script := self.script.get((side, number)):
            return script[min(self.asked[side, number], len(script)) - 1]
        if number in self.down.get(side, ()):
            return Fail()
        return "no" if number in self.wrong.get(side, ()) else "ok"

    def prompt(self, side, **keys):
        self.project.suite(**{"template": side + " {{q}}", "cases": CASES, "verdict": GATE} | keys)

    def check(self, *flags):
        return self.project.run("--baseline", "main", *flags)


@pytest.fixture
def model(project):
    model = Model(project)
    model.prompt("old")
    project.commit()
    model.prompt("new")
    return model


def changes(outcome):
    return {name: result["change"] for name, result in outcome.cases.items() if result["change"] != "unchanged"}
