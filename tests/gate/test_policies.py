import csv
import random

import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support
from support.model_server import Fail
from support.project import shared

CASES = [
    {"id": "a", "q": "ok a", "metadata": {"priority": "high", "tags": ["x", "y"]}},
    {"id": "b", "q": "ok b", "metadata": {"priority": "low", "tags": ["x"]}},
    {"id": "c", "q": "no", "metadata": {"priority": "low"}},
]


def gated(project, *rules, **keys):
    project.suite(**{"cases": CASES, "verdict": None, "policy": {"rules": list(rules)}} | keys)
    return project.run()


@pytest.mark.parametrize(
    ("rule", "status", "measured"),
    [
        ({"type": "overall_pass_rate", "minimum": 0.6}, "passed", 2 / 3),
        ({"type": "overall_pass_rate", "minimum": 0.7}, "failed", 2 / 3),
        ({"type": "metadata_pass_rate", "metadata": {"priority": "high"}, "minimum": 1}, "passed", 1),
        ({"type": "metadata_pass_rate", "metadata": {"priority": "low"}, "minimum": 1}, "failed", 0.5),
        ({"type": "metadata_pass_rate", "metadata": {"tags": "x"}, "minimum": 1}, "passed", 1),
        ({"type": "metadata_pass_rate", "metadata": {"priority": "none"}, "minimum": 0.1}, "inconclusive", None),
        ({"type": "metadata_pass_rate", "group_by": "absent", "minimum": 0.1}, "inconclusive", None),
        ({"type": "evaluator_score", "metric": "contains", "minimum": 66}, "passed", 200 / 3),
        ({"type": "evaluator_score", "metric": "contains", "minimum": 67}, "failed", 200 / 3),
        ({"type": "total_cost_usd", "maximum": 0.0003}, "passed", 0.0003),
        ({"type": "total_cost_usd", "maximum": 0.00029}, "failed", 0.0003),
    ],
)
def test_a_rule_is_measured_and_its_evidence_is_in_every_report(project, rule, status, measured):
    project.configure({"pricing": {"input": 0.9, "output": 1}})
    outcome = gated(project, {"id": "the_rule", **rule})
    (check,) = outcome.run["checks"]
    assert (outcome.run["status"], check["status"], check["measured"]) == (status, status, measured)
    for file in ("console.txt", "junit.xml", "index.html"):
        assert check["reason"] in project.read(f"promptjury-report/{file}")
    assert "the_rule" in project.read("promptjury-report/summary.md").replace("\\", "")


def test_every_group_must_hold(project):
    checks = gated(project, {"id": "each", "type": "metadata_pass_rate", "groupBy": "priority", "minimum": 0.9}).run[
        "checks"
    ]
    assert [(check["id"], check["status"]) for check in checks] == [("each[high]", "passed"), ("each[low]", "failed")]


def test_an_unknown_cost_is_not_zero(project):
    outcome = gated(project, {"type": "total_cost_usd", "maximum": 100})
    assert (outcome.code, outcome.run["summary"]["total_cost_usd"]) == (3, None)


@pytest.mark.parametrize(("maximum", "code"), [(0.5, 1), (60_000, 0)])
def test_latency_is_bounded(project, maximum, code):
    assert gated(project, {"type": "average_latency_ms", "maximum": maximum}).code == code


@pytest.mark.parametrize(
    ("score", "minimum", "status"), [(100, 90, "inconclusive"), (100, 20, "passed"), (10, 90, "failed")]
)
@pytest.mark.parametrize("broken", ["m", "judge"])
def test_missing_scores_count_against_and_for(project, score, minimum, status, broken):
    def answer(call):
        if call["model"] == broken and "bad" in call.last:
            return Fail()
        return call.last if call["model"] == "m" else {"score": score}

    project.server.answer = answer
    cases = [{"q": f"{'good' if n < 2 else 'bad'} {n}"} for n in range(10)]
    rule = {"type": "evaluator_score", "metric": "tone", "minimum": minimum}
    outcome = gated(
        project, rule, cases=cases, assertions=[{"type": "rubric_judge", "rubric": "Kind.", "label": "tone"}]
    )
    assert outcome.run["status"] == status and "over 2 of 10" in outcome.out


def test_a_policy_file_is_known_by_its_digest_and_version(project):
    rule = {"type": "overall_pass_rate", "minimum": 0.5}
    inline = gated(project, rule).run["gate"]["policy"]
    project.write("evals/policy.yaml", {"version": 3, "rules": [rule]})
    from_file = gated(project, policy={"file": "policy.yaml"}).run["gate"]["policy"]
    assert (from_file["digest"], from_file["version"]) == (inline["digest"], "3")
    assert gated(project, rule | {"minimum": 0.4}).run["gate"]["policy"]["digest"] != inline["digest"]


def test_classifier_figures_equal_scikit_learns_on_banking77(project):
    data = shared("data/banking77/test.csv")
    project.write("evals/test.csv", data.read_bytes())
    truth = {row["text"]: row["category"] for row in csv.DictReader(data.open(encoding="utf-8", newline=""))}
    rng, labels = random.Random(7), [*sorted(set(truth.values()))[5:], "invented"]
    guesses = {
        text: label if rng.random() < 0.7 and label in labels else rng.choice(labels) for text, label in truth.items()
    }
    project.server.answer = lambda call: guesses[call.last]
    project.suite(
        template="{{text}}",
        dataset={"file": "test.csv"},
        assertions=[{"type": "exact_match", "value": "{{category}}"}],
        classification={"expected": "case.category", "predicted": "output"},
        policy={"rules": [{"type": "macro_f1", "minimum": 0.6}]},
        verdict=None,
    )
    run = project.run().run
    true, predicted = zip(
        *((r["variables"]["category"], r["attempts"][0]["output"]) for r in run["results"]), strict=True
    )
    assert (len(true), run["status"]) == (3080, "passed")
    assert (
        run["classification"]["macro_f1"]
        == run["checks"][0]["measured"]
        == pytest.approx(f1_score(true, predicted, average="macro"))
    )
    for name, column in zip(
        ("precision", "recall", "f1", "support"),
        precision_recall_fscore_support(true, predicted, zero_division=0),
        strict=True,
    ):
        assert [each[name] for each in run["classification"]["classes"]] == pytest.approx(list(column))
    top = run["classification"]["confusions"][0]
    assert top["count"] == list(zip(true, predicted, strict=True)).count((top["expected"], top["predicted"])) > 1


@pytest.mark.parametrize("flags", [("--case", "low"), ("--where", 'id == "low"')])
def test_a_rule_that_the_selection_leaves_with_no_case_is_skipped(project, flags):
    cases = [{"id": "high", "q": "ok", "metadata": {"priority": "high"}}, {"id": "low", "q": "ok"}]
    rule = {"id": "urgent", "type": "metadata_pass_rate", "metadata": {"priority": "high"}, "minimum": 1}
    project.suite(cases=cases, policy={"rules": [rule]})
    outcome = project.run(*flags)
    assert outcome.code == 0
    assert [check["status"] for check in outcome.run["checks"]] == ["passed", "skipped"]
    assert "skipped" in outcome.out


def test_a_calibration_that_the_selection_leaves_with_one_label_is_skipped(project):
    cases = [{"id": "good", "answer": "ok", "human": True}, {"id": "bad", "answer": "no", "human": False}]
    calibration = {"assertion": "contains", "label": "case.human", "minimum": 0.8}
    project.suite(prompt=None, output="case.answer", cases=cases, calibration=calibration, verdict=None)
    outcome = project.run("--case", "good")
    assert outcome.code == 0
    assert outcome.run["checks"][0]["status"] == "skipped"
    assert outcome.run["summary"]["avg_latency_ms"] is None
