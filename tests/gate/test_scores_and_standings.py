import csv
import threading
from collections import defaultdict

import pytest
from scipy import stats
from support.model_server import Fail
from support.project import shared
from support.two_prompts import numbered_cases

SCORED = [{"type": "score", "label": "quality", "expression": "double(output)", "threshold": 10}]


def test_each_assertion_has_its_mean_score_and_interval(project):
    scores = [20, 35, 50, 90, 100, 64]
    project.suite(cases=[{"q": str(score)} for score in scores], assertions=SCORED)
    (tally,) = project.run().run["summary"]["assertions"]
    assert tally["mean_score"] == 59.8
    assert tally["graded"]
    interval = stats.ttest_1samp(scores, 0).confidence_interval()
    assert tally["score_interval"] == pytest.approx(interval, abs=0.1)


def test_assertions_with_one_label_are_told_apart(project):
    project.suite(assertions=[{"type": "contains", "value": "ok"}, {"type": "contains", "value": "absent"}])
    tallies = project.run().run["summary"]["assertions"]
    assert {tally["name"]: tally["mean_score"] for tally in tallies} == {"contains": 100, "contains #2": 0}


def test_pass_to_the_k_is_what_tau_bench_publishes(project):
    rewards = defaultdict(list)
    with shared("data/agents/taubench_agentevals.csv").open() as file:
        for row in csv.DictReader(file):
            rewards[row["task"]].append("ok" if float(row["reward"]) else "no")
    ever_solved = sum("ok" in trials for trials in rewards.values()) / len(rewards)
    lock = threading.Lock()

    def next_trial(call):
        with lock:
            return rewards[call.last].pop()

    project.server.answer = next_trial
    project.suite(cases=[{"q": task} for task in rewards], sampling={"samples": 4})
    reliability = project.run().run["summary"]["reliability"]
    assert [round(entry["pass_all_k"], 3) for entry in reliability] == [0.420, 0.273, 0.220, 0.200]
    assert reliability[0]["pass_at_k"] == pytest.approx(0.42)
    assert reliability[3]["pass_at_k"] == pytest.approx(ever_solved)


def standings_of(project, answer, **keys):
    """`answer` takes the model's name and the case's number."""
    project.server.answer = lambda call: answer(call["model"], int(call.last.rpartition("q")[2]))
    keys = {"prompt": {"template": "{{q}}", "model": ["local/a", "local/b"]}, "cases": numbered_cases(22)} | keys
    project.suite(**keys)
    (table,) = project.run().report["standings"]
    return table


def test_a_model_that_scores_higher_on_every_case_is_ahead_though_both_pass(project):
    table = standings_of(project, lambda model, n: str(60 + n + (8 if model == "b" else 0)), assertions=SCORED)
    assert table["conclusion"] == (
        "local/b is ahead of local/a by 8 points of mean score over 22 cases, which is more than noise."
    )


def test_a_lead_of_two_cases_could_be_noise(project):
    table = standings_of(project, lambda model, n: "no" if model == "a" and n < 2 else "ok")
    assert table["measure"] == "pass_rate"
    assert table["conclusion"].endswith("but that could be noise.")


def test_only_cases_that_every_model_graded_count(project):
    def answer(model, number):
        if number >= 10:
            return "ok"
        return Fail() if model == "a" else "no"

    table = standings_of(project, answer)
    assert table["cases"] == 12
    assert [entry["value"] for entry in table["entries"]] == [100, 100]


def test_the_prompts_of_one_suite_stand_in_one_table(project):
    prompts = [{"label": "curt", "template": "no {{q}}"}, {"label": "kind", "template": "ok {{q}}"}]
    project.suite(prompt=prompts, cases=numbered_cases(8))
    (table,) = project.run().report["standings"]
    assert table["suite"] == "s"
    assert [entry["label"] for entry in table["entries"]] == ["kind", "curt"]
    assert table["entries"][1]["significant"]
