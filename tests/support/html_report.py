"""One report with a little of everything: two models, a baseline, history, a judge, an image and errors."""

import io

import pytest
from PIL import Image
from support.model_server import Fail, ModelServer, Say
from support.project import Project

PAGE = "promptjury-report/index.html"
RULES = "Sort the message 🙂 into refund, parcel or access, and answer as JSON. " * 4
CASES = [
    ("twice", "I was charged twice for order 41", "refund", "high"),
    ("late", "My parcel is a week late", "parcel", "low"),
    ("it's locked", "I cannot sign in any more", "access", "high"),
    ("vague", "Something is the matter", "access", "low"),
    ("photo", "The box came like this", "parcel", "low"),
    ("down-1", "Is anybody there? 1", "access", "low"),
    ("down-2", "Is anybody there? 2", "access", "low"),
]
SUITE = {
    "project": "care",
    "prompt": {
        "messages": [{"role": "system", "file": "rules.txt"}, {"role": "user", "content": "{{question}}"}],
        "model": ["local/large", "local/small"],
        "output_schema": {"type": "object", "properties": {"topic": {"type": "string"}}},
    },
    "cases": [
        {"id": name, "question": question, "topic": topic, "metadata": {"priority": priority}}
        | ({"documents": ["box.png"]} if name == "photo" else {})
        for name, question, topic, priority in CASES
    ],
    "assertions": [
        {"type": "json_deep_compare", "label": "fields", "expected": {"topic": "{{topic}}", "urgent": False}},
        {"type": "rubric_judge", "label": "tone", "rubric": "The reply is kind."},
    ],
    "classification": {"expected": "case.topic", "predicted": "output.topic"},
    "verdict": {"passing_threshold": 0.9},
    "policy": {"rules": [{"id": "budget", "type": "total_cost_usd", "maximum": 1}]},
}


def answer(call):
    """Told to be brief, the large model gets `twice` wrong. The small one never gets `late`, and neither `vague`."""
    if call["model"] == "judge":
        return {"reasoning": "It apologises before anything else.", "score": 90}
    if "anybody" in call.last:
        return Fail(message=f"no capacity (request req_{call.last[-1]}f00)")
    name, _, topic, _ = next(case for case in CASES if case[1] in call.last)
    small = call["model"] == "small"
    if name == "vague" or (name == "late" and small):
        topic = "refund"
    if name == "twice" and "Be brief" in call.text and not small:
        topic = "access"
    reply = (
        f'{{"topic":"{topic}","urgent":false,"ticket":9007199254740993,"reply":"Sorry, our {topic} team will write"}}'
    )
    return Say(f"<think>Which team is it?</think>{reply}")


def run_sample(project):
    project.server.answer = answer
    project.configure(local={"pricing": {"input": 1, "output": 5}})
    picture = io.BytesIO()
    Image.new("RGB", (640, 480), "brown").save(picture, "PNG")
    project.write("evals/box.png", picture.getvalue())
    project.write("evals/rules.txt", RULES)
    project.write("evals/support.eval.yaml", SUITE)
    project.suite("then", project="other", cases=[{"id": "a", "q": CASES[0][1]}], assertions=[{"type": "is_json"}])
    project.commit()
    project.run()
    project.write("evals/rules.txt", f"{RULES}\nBe brief.")
    return project.run("--baseline", "HEAD")


def make_page(root, run):
    """Calls `run` with a new project in `root`, and returns the page of its last run."""
    with ModelServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setenv("GITHUB_SERVER_URL", "https://git.example")
        patch.setenv("GITHUB_REPOSITORY", "acme/shop")
        outcome = run(Project(root, server))
    assert outcome.code in (0, 1), outcome.out + outcome.err
    return root / PAGE
