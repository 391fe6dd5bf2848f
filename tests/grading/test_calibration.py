"""Testing a judge against people's labels."""

import csv
import json
import re
import sys

import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from support.model_server import Fail
from support.project import shared

QUALITY = {"type": "rubric_judge", "label": "quality", "rubric": "Is it a good answer?"}
CALIBRATION = {"assertion": "quality", "label": 'case.human == "good"'}


@pytest.fixture
def calibrate(project, dataset, judge_says):
    """Writes a suite of (people's label, the judge's score) pairs. The judge errs where the score is None."""

    def score_in_output(call):
        score = re.search(r"worth (\w+)", call.last)[1]
        return Fail() if score == "None" else {"score": int(score)}

    def write(pairs, assertion=QUALITY, **settings):
        judge_says(score_in_output)
        rows = [
            {"id": f"c{number}", "question": f"Why {number}?", "answer": f"worth {score}", "human": human}
            for number, (human, score) in enumerate(pairs)
        ]
        project.suite(
            prompt=None,
            verdict=None,
            output="case.answer",
            dataset=dataset(rows),
            assertions=[assertion],
            calibration=CALIBRATION | settings,
        )

    return write


def test_the_verdicts_are_counted_against_the_labels(project, calibrate):
    calibrate([("good", 90), ("good", 95), ("good", 10), ("bad", 20), ("bad", 85), ("", 90), ("bad", None)])
    calibration = project.run().run["calibration"]
    assert calibration["matrix"] == {"both_pass": 2, "both_fail": 1, "wrongly_passed": 1, "wrongly_failed": 1}
    assert calibration["on_passes"]["rate"] == 0.6667
    assert calibration["on_failures"]["rate"] == 0.5
    assert [case["case_id"] for case in calibration["disagreements"]] == ["c2", "c4"]
    assert calibration["unlabelled"] == 1
    assert calibration["errored"] == 1


def test_the_judge_sees_the_question_and_never_the_label(project, calibrate):
    calibrate([("good", 90), ("bad", 10)])
    project.run()
    evidence = sorted(call.last for call in project.server.calls)
    assert all("Why" in text for text in evidence)
    assert not any(word in text for text in evidence for word in ("human", "good", "bad"))


@pytest.mark.parametrize(
    "keys",
    [
        {"context": "{{human}}"},
        {"expected": "{{case.human}}"},
        {"input": "{{case}}"},
        {"rubric": "{{ case['human'] }}"},
    ],
)
def test_an_assertion_that_reads_the_label_is_refused(project, calibrate, keys):
    calibrate([("good", 90), ("bad", 10)], QUALITY | keys)
    assert "would see the label" in project.refusal()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"assertion": "qualty"}, "Did you mean `quality`"),
        ({"label": "case.human"}, "true or false"),
        ({"label": 'case.human == "Good"', "minimum": 0.8}, "no case that people passed"),
    ],
)
def test_a_calibration_that_could_say_nothing_is_refused(project, calibrate, settings, complaint):
    calibrate([("good", 90), ("bad", 10)])
    manifest = project.read("evals/s.eval.yaml").partition("calibration:")[0]
    project.write("evals/s.eval.yaml", f"{manifest}calibration: {json.dumps(CALIBRATION | settings)}\n")
    assert complaint in project.refusal()


@pytest.mark.parametrize(
    ("scores_of_bad_cases", "code"),
    [([10, 10, 10, 10, 90], 0), ([10, 10, 10, 90, 90], 1), ([10, 10, 10, 90, None], 3), ([10, 10, 10, 10, None], 0)],
)
def test_the_minimum_gates_on_the_lower_agreement(project, calibrate, scores_of_bad_cases, code):
    calibrate([("good", 90)] * 20 + [("bad", score) for score in scores_of_bad_cases], minimum=0.8)
    assert project.run().code == code


def test_the_best_threshold_separates_what_the_current_one_does_not(project, calibrate):
    calibrate([("good", 60 + n) for n in range(10)] + [("bad", 31 + n) for n in range(10)])
    calibration = project.run().run["calibration"]
    assert calibration["on_passes"]["rate"] == 0
    assert calibration["best_threshold"]["threshold"] == 50
    assert calibration["best_threshold"]["on_passes"]["rate"] == 1


def test_the_best_threshold_is_measured_on_cases_that_did_not_choose_it(project, calibrate):
    """A threshold of 49.5 is right about all ten. Chosen without the case that scores 50, it would fail that case."""
    calibrate([("good", score) for score in (50, 90, 91, 92, 93)] + [("bad", score) for score in (45, 46, 47, 48, 49)])
    best = project.run().run["calibration"]["best_threshold"]
    assert best["threshold"] == 49.5
    assert best["on_passes"]["rate"] == 0.8


def test_a_change_that_spoils_the_shipped_judge_fails_the_suite_that_reuses_it(project, calibrate):
    calibrate([("good", 90), ("bad", 10)], {"use": "shipped.eval.yaml", "label": "quality"}, minimum=0.8)
    project.suite("shipped", assertions=[QUALITY])
    assert project.run("evals/s.eval.yaml").code == 0
    project.suite("shipped", assertions=[QUALITY | {"threshold": 5}])
    assert project.run("evals/s.eval.yaml").code == 1


@pytest.mark.parametrize("judge", ["GPT-4", "ChatGPT"])
def test_the_matrix_and_kappa_on_llmbar_are_those_of_scikit_learn(project, calibrate, judge):
    pairs = []
    for row in csv.DictReader(shared("data/judges/llmbar_ratings.csv").read_text().splitlines()):
        for side in ("1", "2"):
            if row["judge"] == judge and row[f"score_{side}"]:
                pairs.append(("good" if row["human"] == side else "bad", 10 * int(row[f"score_{side}"])))
    calibrate(pairs)
    calibration = project.run().run["calibration"]

    people = [human == "good" for human, _ in pairs]
    verdicts = [score >= 80 for _, score in pairs]
    cells = ("both_fail", "wrongly_passed", "wrongly_failed", "both_pass")
    assert [calibration["matrix"][cell] for cell in cells] == list(confusion_matrix(people, verdicts).ravel())
    assert calibration["kappa"] == round(cohen_kappa_score(people, verdicts), 4)


def test_a_command_is_not_given_the_label(project, calibrate):
    script = "import json, sys; print(json.dumps('human' not in json.load(sys.stdin)['case']))"
    calibrate([("good", 90)], {"type": "command", "label": "quality", "command": [sys.executable, "-c", script]})
    assert project.run().statuses == ["passed"]


def test_a_stored_output_that_holds_the_label_is_refused(project):
    cases = [{"review": {"answer": "Yes", "human": human}} for human in ("good", "bad")]
    calibration = {"assertion": "quality", "label": 'case.review.human == "good"'}
    project.suite(prompt=None, output="case.review", cases=cases, assertions=[QUALITY], calibration=calibration)
    assert "it would see the label" in project.refusal()


def test_a_template_that_goes_through_the_case_does_not_find_the_label(project, calibrate):
    everything = "{% for name, value in case.items() %}{{name}}={{value}};{% endfor %}"
    calibrate([("good", 90), ("bad", 10)], QUALITY | {"context": everything})
    project.run()
    shown = "".join(call.text for call in project.server.calls_to("judge"))
    assert "question=Why" in shown
    assert "human" not in shown


def test_a_label_in_the_metadata_does_not_reach_the_judge_with_the_response(project, judge_says):
    judge_says({"score": 90})
    cases = [{"answer": "Yes", "metadata": {"human": human, "topic": "tax"}} for human in ("good", "bad")]
    project.suite(
        prompt=None,
        output="case.answer",
        cases=cases,
        assertions=[QUALITY | {"context": "{{response.metadata}}"}],
        calibration={"assertion": "quality", "label": 'case.metadata.human == "good"'},
    )
    project.run()
    shown = "".join(call.last for call in project.server.calls_to("judge"))
    assert "tax" in shown
    assert "human" not in shown
