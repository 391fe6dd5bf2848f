"""The whole path through a real model. It is a weak one, so each grade is checked against the reply that it gave."""

import csv
import json
import re

import pytest
from support.ollama import ollama  # noqa: F401
from support.project import shared


@pytest.fixture
def real(project, ollama):  # noqa: F811
    entry = {"type": "openai-compatible", "base_url": f"{ollama}/v1", "concurrency": 2}
    project.configure(providers={"real": entry}, defaults={"model": "real/smollm2", "judge": "real/smollm2"})
    return project


def one_of(name, values):
    return {"type": "object", "properties": {name: {"enum": values}}, "required": [name], "additionalProperties": False}


def test_banking77_passes_as_many_cases_as_its_raw_replies_get_right(real):
    for name in ("test.csv", "categories.json"):
        real.write(f"evals/{name}", shared(f"data/banking77/{name}").read_bytes())
    prompt = {
        "template": "Which intent does this message to a bank have? Reply in JSON.\n\n{{text}}",
        "vars": {"labels": {"file": "categories.json"}},
        "output_schema": one_of("intent", "{{labels}}"),
        "parameters": {"temperature": 0, "max_tokens": 40},
    }
    real.suite(
        prompt=prompt,
        dataset={"file": "test.csv", "sample": {"n": 1, "per": "category", "seed": 1}},
        assertions=[{"kind": "schema"}, {"kind": "expression", "expression": "output.intent == case.category"}],
    )
    summary = real.run("--record", "replies.jsonl").run["summary"]

    with (real.root / "evals/test.csv").open(encoding="utf-8", newline="") as file:
        truth = {row["text"]: row["category"] for row in csv.DictReader(file)}
    calls = [json.loads(line) for line in real.read("replies.jsonl").splitlines()]
    pairs = [
        (truth[call["request"]["messages"][0]["content"].partition("\n\n")[2]], call["reply"]["text"]) for call in calls
    ]
    right = sum(
        bool(re.fullmatch(rf'\s*{{\s*"intent":\s*"{re.escape(intent)}"\s*}}\s*', text)) for intent, text in pairs
    )
    assert len({intent for intent, _ in pairs}) == summary["total"] == 77
    assert (summary["passed"], summary["errored"]) == (right, 0) and right > 0
    assert len(list((real.root / "promptjury-report").glob("[!.]*"))) == 6


def test_every_metric_agrees_with_a_plain_reading_of_real_replies(real):
    plain = {
        "contains": ({"value": "Mars"}, lambda text: "Mars" in text),
        "not_contains": ({"value": "Earth"}, lambda text: "Earth" not in text),
        "contains_any": ({"value": ["Mars", "Venus"]}, lambda text: "Mars" in text or "Venus" in text),
        "contains_all": ({"value": ["planet", "Mars"]}, lambda text: "planet" in text and "Mars" in text),
        "exact_match": ({"value": '{"planet": "Mars"}'}, lambda text: text == '{"planet": "Mars"}'),
        "regex": ({"value": '"[EJ]\\w+"'}, lambda text: bool(re.search(r'"[EJ]\w+"', text))),
        "is_json": ({}, lambda text: bool(json.loads(text))),
        "schema": ({}, lambda text: list(json.loads(text)) == ["planet"]),
        "json_field": ({"field": "planet", "expected": "Mars"}, lambda text: json.loads(text)["planet"] == "Mars"),
        "json_deep_compare": ({"expected": {"planet": "Earth"}}, lambda text: json.loads(text)["planet"] == "Earth"),
        "expression": ({"expression": "output.planet.size() == 4"}, lambda text: len(json.loads(text)["planet"]) == 4),
        "tool_call": ({"name": "lookup"}, lambda text: False),
    }
    judge = {"type": "rubric_judge", "template": "relevance", "parameters": {"temperature": 0, "max_tokens": 150}}
    real.suite(
        prompt={
            "template": "{{q}}",
            "output_schema": one_of("planet", ["Mars", "Earth", "Jupiter"]),
            "parameters": {"temperature": 0, "max_tokens": 30},
        },
        cases=[{"q": "Which planet is the Red Planet?"}, {"q": "Say Earth."}, {"q": "Is Jupiter the largest planet?"}],
        assertions=[*({"type": name, **keys} for name, (keys, _) in plain.items()), judge],
    )
    for result in real.run().run["results"]:
        (attempt,) = result["attempts"]
        *graded, judged = attempt["assertions"]
        assert {each["type"]: each["passed"] for each in graded} == {
            name: read(attempt["output"]) for name, (_, read) in plain.items()
        }
        reply = judged["judges"][0]["reply"]
        score = json.loads(reply)["score"] if reply.rstrip().endswith("}") else -1
        is_on_the_scale = score == 0 or 1 <= score <= 100  # between 0 and 1, the judge has used a scale of its own
        assert judged["score"] == (score if is_on_the_scale else None)
        assert judged["passed"] == (is_on_the_scale and score >= 80)
