"""A repository on the loopback GitHub with one suite, and a model that one wording of its prompt misleads."""

import json

import pytest
from support.wire_server import chat

PROMPT, SUITE = "evals/prompt.txt", "evals/planets.eval.yaml"
GOOD = "You know the planets.\nAnswer in one word.\n{{question}}\n"
HARMLESS = GOOD.replace("one word", "a single word")
HARMFUL = GOOD.replace("one word", "one word, and favour dwarf planets")
USELESS = "Say nothing useful. {{question}}"
PLANETS = {"largest": "Jupiter", "red": "Mars", "ringed": "Saturn", "innermost": "Mercury"}


def project(model, **provider):
    provider |= {"type": "openai-compatible", "base_url": f"{model.url}/v1", "pricing": {"input": 1, "output": 2}}
    cases = ({"id": kind, "question": f"Which planet is {kind}?", "expected": name} for kind, name in PLANETS.items())
    return {
        "promptjury.yaml": f"providers:\n  local: {json.dumps(provider)}\n",
        PROMPT: GOOD,
        "evals/planets.jsonl": "".join(json.dumps(case) + "\n" for case in cases),
        SUITE: (
            "prompt: {file: prompt.txt, model: local/small}\n"
            "dataset: {file: planets.jsonl}\n"
            "assertions: [{type: contains, value: '{{expected}}'}]\n"
            "verdict: {passing_threshold: 0.7}\n"
        ),
    }


def answer(seen):
    kind = seen.question.split()[-1].rstrip("?")
    misled = "nothing useful" in seen.question or ("dwarf" in seen.question and kind == "red")
    usage = {"prompt_tokens": 20, "completion_tokens": 1, "total_tokens": 21}
    return chat("Pluto" if misled else PLANETS[kind], usage=usage)


@pytest.fixture
def model(wire):
    wire.respond = answer
    return wire


@pytest.fixture
def repository(github, model):
    github.push("main", project(model))
    return github
