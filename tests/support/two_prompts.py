"""A committed prompt, an edit of it, and a model that can be told where each goes wrong."""

import threading
from collections import Counter

import pytest
from support.model_server import Fail

CASES = [{"id": f"c{n}", "q": f"q{n}"} for n in range(12)]
GATE = {"regression": "fail"}


class Model:
    """Answers `ok` to case qN. A prompt's first word, `old` or `new`, is its side."""

    def __init__(self, project):
        self.project = project
        self.wrong = {"old": set(), "new": set()}
        """By side, the numbers of the cases that get `no`."""
        self.down = {}
        """By side, the numbers of the cases that get an error."""
        self.script = {}
        """By side and number, the answers in order. The last one is repeated."""
        self.reply = None
        """A function of side, number and how often it was asked before, which replaces all of the above."""
        self.asked = Counter()
        self._lock = threading.Lock()
        project.server.answer = self

    def __call__(self, call):
        side = call.last.split()[0]
        number = int(call.last.rpartition("q")[2])
        with self._lock:
            earlier = self.asked[side, number]
            self.asked[side, number] += 1
        if self.reply:
            return self.reply(side, number, earlier)
        if script := self.script.get((side, number)):
            return script[min(earlier, len(script) - 1)]
        if number in self.down.get(side, ()):
            return Fail()
        return "no" if number in self.wrong.get(side, ()) else "ok"

    def prompt(self, side, **keys):
        self.project.suite(**{"template": side + " {{q}}", "cases": CASES, "verdict": GATE} | keys)

    def edit(self, **keys):
        """Commit a suite with these keys and the old prompt, and then change only its prompt."""
        self.prompt("old", **keys)
        self.project.commit()
        self.prompt("new", **keys)

    def check(self, *flags):
        return self.project.run("--baseline", "main", *flags)


@pytest.fixture
def model(project):
    model = Model(project)
    model.edit()
    return model


def numbered_cases(count, metadata=None):
    """`metadata` is a function of the case's number."""
    return [{"id": f"c{n}", "q": f"q{n}"} | ({"metadata": metadata(n)} if metadata else {}) for n in range(count)]


def changes(outcome):
    return {name: result["change"] for name, result in outcome.cases.items() if result["change"] != "unchanged"}


def broken_rules(outcome):
    return [broken["rule"] for broken in outcome.run["comparison"]["broken_rules"]]
