"""A judge chooses between the baseline's output and the new one."""

import json
import re

import pytest
from support.model_server import Fail
from support.project import shared

RUBRIC = "Which is more useful?"


def outputs_in(call):
    """The outputs that the judge is shown, in their order."""
    return [text for _, text in re.findall(r"<(output_[AB]-\w+)>\n(.*?)\n</\1>", call.last, re.DOTALL)]


def preferring(word):
    """A judge that chooses the output with this word."""

    def choose(call):
        first, _ = outputs_in(call)
        return {"reasoning": f"it says {word}", "winner": "A" if word in first else "B"}

    return choose


@pytest.fixture
def edit_prompt(project):
    """Commits a suite whose outputs start with `old`, and edits it so that they start with `new`."""

    def edit(judge, cases=8, template="new {{q}}", **prefer):
        def answer(call):
            return judge(call) if call["model"] == "judge" else call.last.removeprefix("Please. ")

        project.server.answer = answer
        keys = {
            "cases": [{"id": f"c{number}", "q": f"ok {number}", "reference": "KEY"} for number in range(cases)],
            "verdict": {"regression": {"prefer": {"rubric": RUBRIC, **prefer}}},
        }
        project.suite(template="old {{q}}", **keys)
        project.commit()
        project.suite(template=template, **keys)

    return edit


def counts(run):
    preference = run["comparison"]["preference"]
    return preference["wins"], preference["ties"], preference["losses"]


def test_a_significant_loss_fails_though_every_case_passes(project, edit_prompt):
    edit_prompt(preferring("old"))
    outcome = project.run("--baseline", "HEAD")
    assert outcome.code == 1
    assert counts(outcome.run) == (0, 0, 8)
    assert outcome.cases["c0"]["preference"]["choices"] == ["base", "base"]


def test_a_loss_that_chance_explains_passes(project, edit_prompt):
    edit_prompt(preferring("old"), cases=4)
    outcome = project.run("--baseline", "HEAD")
    assert outcome.code == 0
    assert counts(outcome.run) == (0, 0, 4)


def test_wins_make_the_comparison_better(project, edit_prompt):
    edit_prompt(preferring("new"))
    outcome = project.run("--baseline", "HEAD")
    assert counts(outcome.run) == (8, 0, 0)
    assert outcome.run["comparison"]["outcome"] == "better"


def test_a_choice_that_changes_with_the_order_is_a_tie(project, edit_prompt):
    edit_prompt(lambda call: {"reasoning": "", "winner": "A"})
    run = project.run("--baseline", "HEAD").run
    assert counts(run) == (0, 8, 0)
    assert run["comparison"]["preference"]["order_decided"] == 8


def test_identical_outputs_cost_no_call(project, edit_prompt):
    edit_prompt(preferring("old"), template="Please. old {{q}}")
    assert counts(project.run("--baseline", "HEAD").run) == (0, 8, 0)
    assert project.server.calls_to("judge") == []


def test_the_judge_sees_both_orders_and_neither_prompt_nor_answer_key(project, edit_prompt):
    edit_prompt(preferring("new"), cases=1, template="Please. new {{q}}", rubric="Which suits {{id}}?")
    project.run("--baseline", "HEAD")
    calls = project.server.calls_to("judge")
    assert sorted(map(outputs_in, calls)) == [["new ok 0", "old ok 0"], ["old ok 0", "new ok 0"]]
    for call in calls:
        assert "Which suits c0?" in call.text
        assert "q: ok 0" in call.last
        assert not re.search(r"Please|KEY|baseline|\bhead\b|local/m", call.text)


@pytest.mark.parametrize("reply", [Fail(), "The first one.", {"winner": "both"}])
def test_a_judge_that_gives_no_verdicts_is_inconclusive(project, edit_prompt, reply):
    edit_prompt(lambda call: reply)
    outcome = project.run("--baseline", "HEAD")
    assert outcome.code == 3
    assert outcome.run["comparison"]["preference"]["errored"] == 8


def test_a_recording_replays_the_verdicts(project, edit_prompt):
    edit_prompt(preferring("old"))
    project.run("--baseline", "HEAD", "--record", "replies.jsonl")
    project.server.calls.clear()
    outcome = project.run("--baseline", "HEAD", "--replay", "replies.jsonl")
    assert counts(outcome.run) == (0, 0, 8)
    assert project.server.calls == []


def test_shards_merge_to_the_same_verdict(project, edit_prompt):
    edit_prompt(preferring("old"))
    for shard in (1, 2):
        project.run("--baseline", "HEAD", "--shard", f"{shard}/2", "--out", f"shards/{shard}")
    outcome = project.cli("merge", "shards")
    assert outcome.code == 1
    assert counts(outcome.run) == (0, 0, 8)


def test_a_rubric_that_reads_no_field_is_refused(project, edit_prompt):
    edit_prompt(preferring("old"), rubric="Which suits {{topic}}?")
    assert "`topic`" in project.refusal("--baseline", "HEAD")


def compare(project, *flags):
    return project.cli("compare", "a/results.json", "b/results.json", "--format", "json", *flags)


@pytest.mark.parametrize(
    ("run_flags", "flags", "complaint"),
    [
        (["--omit-outputs"], ["--prefer", RUBRIC], "no outputs to judge"),
        ([], ["--prefer", RUBRIC, "--judge", "openai/gpt-5.4-mini"], "OPENAI_API_KEY"),
        ([], ["--prefer", "Which suits {{topic}}?"], "`topic`"),
    ],
)
def test_runs_that_cannot_be_judged_are_refused(project, run_flags, flags, complaint):
    project.suite()
    project.run("--out", "a", *run_flags)
    project.run("--out", "b")
    outcome = compare(project, *flags)
    assert outcome.code == 2
    assert complaint in outcome.err + outcome.out


@pytest.mark.parametrize(("judge", "expected"), [("gpt4", (93, 5, 2)), ("chatgpt", (67, 29, 4))])
def test_recorded_choices_on_llmbar_give_the_published_counts(project, dataset, judge, expected):
    pairs = [json.loads(line) for line in shared("data/judges/llmbar_natural.jsonl").read_text().splitlines()]
    choices = {}
    rows = []
    for pair in pairs:
        one, two = pair["output_1"], pair["output_2"]
        as_given, swapped = pair[judge]
        choices[pair["input"], one, two] = "A" if as_given == 1 else "B"
        choices[pair["input"], two, one] = "A" if swapped == 2 else "B"
        better, worse = (one, two) if pair["label"] == 1 else (two, one)
        rows.append({"input": pair["input"], "better": better, "worse": worse})

    def recorded_choice(call):
        asked = re.search(r"<(input-\w+)>\ninput: (.*?)\n</\1>", call.last, re.DOTALL)[2]
        return {"reasoning": "", "winner": choices[asked, *outputs_in(call)]}

    project.server.answer = recorded_choice
    for folder, field in {"a": "worse", "b": "better"}.items():
        assertions = [{"type": "expression", "expression": "output != ''"}]
        project.suite(prompt=None, output=f"case.{field}", dataset=dataset(rows), assertions=assertions)
        project.run("--out", folder)

    (run,) = json.loads(compare(project, "--prefer", RUBRIC, "--judge", "local/judge").out)["runs"]
    assert counts(run) == expected
    assert run["comparison"]["preference"]["order_decided"] == expected[1]
