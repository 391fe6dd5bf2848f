"""Each prompt and model of a suite is compared with the one that it was, whatever became of its label."""

import pytest

GOOD = {"template": "ok {{q}}"}
BAD = {"template": "no {{q}}"}
MODELS = ["local/m", "local/n"]
LABELLED_MODELS = [{"model": "local/n", "label": "small"}, {"model": "local/m", "label": "big"}]


def labelled(**prompts):
    return [prompt | {"label": label} for label, prompt in prompts.items()]


@pytest.fixture
def compare(project):
    """The model `m` echoes its prompt, and `n` always fails. Gives each comparison by its run's name."""
    project.server.answer = lambda call: call.last if call["model"] == "m" else "no"

    def compare(before, after, *flags):
        keys = {"cases": [{"id": "a", "q": "q"}], "verdict": {"regression": "fail"}}
        project.suite(prompt=before, **keys)
        project.commit()
        project.suite(prompt=after, **keys)
        runs = project.run("--baseline", "HEAD", *flags).report["runs"]
        return {(run["label"], run["model"]): run["comparison"] for run in runs}

    return compare


HARMLESS = {
    "labels are renamed and reordered": (labelled(a=GOOD, b=BAD), labelled(naive=BAD, live=GOOD)),
    "models gain labels": (GOOD | {"model": MODELS}, GOOD | {"model": LABELLED_MODELS}),
    "models lose their labels": (GOOD | {"model": LABELLED_MODELS}, GOOD | {"model": MODELS}),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_new_labels_change_nothing(compare, change):
    comparisons = compare(*HARMLESS[change]).values()
    assert [comparison["unchanged"] for comparison in comparisons] == [1, 1]
    assert [comparison["loosened"] for comparison in comparisons] == [[], []]


def test_a_weaker_prompt_beside_the_only_one_is_new_and_not_worse(compare):
    comparisons = compare(GOOD, labelled(naive=BAD, live=GOOD))
    assert comparisons["naive", "local/m"]["is_new"]
    assert comparisons["live", "local/m"]["unchanged"] == 1


def test_a_model_that_loses_its_label_is_still_compared(compare):
    comparisons = compare(GOOD | {"model": LABELLED_MODELS}, BAD | {"model": MODELS})
    assert comparisons[None, "local/m"]["regressed"] == 1


def test_each_prompt_that_replaces_the_only_one_is_compared_with_it(compare):
    comparisons = compare(GOOD, labelled(a={"template": "ok, {{q}}"}, b=BAD))
    assert comparisons["b", "local/m"]["regressed"] == 1


def test_a_labelled_model_that_is_no_longer_tested_is_pointed_out(compare):
    (comparison,) = compare(GOOD | {"model": LABELLED_MODELS}, GOOD | {"model": "local/m"}).values()
    assert comparison["loosened"] == ["fewer models are tested (no small)"]


def test_choosing_a_model_loses_none(compare):
    prompt = GOOD | {"model": LABELLED_MODELS}
    (comparison,) = compare(prompt, prompt, "--model", "local/m").values()
    assert comparison["unchanged"] == 1
    assert comparison["loosened"] == []
