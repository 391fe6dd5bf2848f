"""The metrics that give a score: similar, retrieval, score and group."""

import csv
import json

import pytest
from scipy.stats import spearmanr
from sklearn.metrics import ndcg_score
from support.ollama import EMBEDDING_MODEL, ollama  # noqa: F401
from support.project import shared

from promptjury import Context, Problem, evaluate


def scores_of(outcome):
    """By label, each case's score."""
    scores = {}
    for result in outcome.run["results"]:
        for grade in result["attempts"][0]["assertions"]:
            scores.setdefault(grade["label"], []).append(grade["score"])
    return scores


@pytest.mark.parametrize(
    ("reference", "output", "score"),
    [
        # The first three scores are those of the rouge-score package.
        ("The cat sat on the mat.", "A cat was sitting on the mat", 61.53846153846153),
        ("It's 3.5% of U.S. GDP—snake_case too", "its 3 5 of us gdp snake case", 63.1578947368421),
        ("police killed the gunman", "the gunman police killed", 50),
        ("Кошка сидит на ковре", "кошка спит на ковре", 75),
        ("猫坐在垫子上", "猫睡在垫子上", 100 * 5 / 6),
        ("बिल्ली चटाई पर बैठी", "बिल्ली चटाई पर सोई", 75),
        ("un café", "un cafe\u0301", 100),
        ("words", "?!", 0),
    ],
)
def test_rouge_l_compares_words_in_any_script(reference, output, score):
    assert evaluate(output, {"type": "similar", "method": "rouge_l", "value": reference}).score == pytest.approx(score)


@pytest.mark.parametrize(
    ("keys", "passed"),
    [({}, False), ({"threshold": 57}, True), ({"max_distance": 3}, True), ({"max_distance": 2}, False)],
)
def test_levenshtein_passes_by_a_share_or_by_a_number_of_edits(keys, passed):
    result = evaluate("sitting", {"type": "similar", "method": "levenshtein", "value": "kitten", **keys})
    yes_or_no = 100 if result.passed else 0
    assert result.score == pytest.approx(yes_or_no if "max_distance" in keys else 100 * 4 / 7)
    assert result.passed is passed


def test_texts_that_are_too_long_to_compare_are_an_error():
    result = evaluate("a" * 200_000, {"type": "similar", "method": "levenshtein", "value": "b" * 200_000})
    assert result.status == "errored"


def test_embeddings_are_compared_priced_cached_and_replayed(project, embeddings):
    embeddings.vectors = {"red": [1, 0], "crimson": [4, 3], "green": [-1, 0.5]}
    project.suite(
        cases=[{"q": "crimson"}, {"q": "green"}],
        assertions=[{"type": "similar", "value": "red", "model": "vectors/small"}],
    )
    outcome = project.run("--record", "replies.jsonl")
    assert scores_of(outcome) == {"similar": [80, 0]}
    assert outcome.statuses == ["passed", "failed"]
    assert float(outcome.run["summary"]["judge_cost_usd"]) == 0.004

    embeddings.texts.clear()
    assert scores_of(project.run()) == {"similar": [80, 0]}
    assert scores_of(project.run("--replay", "replies.jsonl", "--cache", "off")) == {"similar": [80, 0]}
    assert embeddings.texts == []


def test_similarity_by_a_real_model_ranks_the_sts_benchmark_as_published(project, dataset, ollama):  # noqa: F811
    pairs = list(csv.reader(shared("data/measures/stsb-en-test.csv").read_text(encoding="utf-8").splitlines()))
    project.configure(providers={"real": {"type": "ollama", "base_url": ollama}})
    project.suite(
        prompt=None,
        output="case.second",
        dataset=dataset({"id": str(n), "first": first, "second": second} for n, (first, second, _) in enumerate(pairs)),
        assertions=[{"type": "similar", "value": "{{first}}", "model": f"real/{EMBEDDING_MODEL}"}],
    )
    scores = scores_of(project.run())["similar"]
    correlation = spearmanr(scores, [float(human) for _, _, human in pairs]).statistic
    assert correlation == pytest.approx(0.820, abs=0.001)


def retrieval(retrieved, relevant, **keys):
    context = Context("answer", variables={"ids": retrieved, "relevant": relevant})
    return evaluate(context, {"type": "retrieval", "retrieved": "case.ids", "relevant": "case.relevant", **keys})


@pytest.mark.parametrize(
    ("retrieved", "keys", "score"),
    [
        ("xaby", {"measure": "recall"}, 100 * 2 / 3),
        ("xaby", {"measure": "recall", "k": 2}, 100 / 3),
        ("xaby", {"measure": "precision"}, 50),
        ("a", {"measure": "precision", "k": 5}, 20),
        ("xaby", {"measure": "mrr"}, 50),
        ("xaby", {"measure": "mrr", "k": 1}, 0),
        ("xaby", {"measure": "map"}, 100 * (1 / 2 + 2 / 3) / 3),
        ("aaa", {"measure": "recall"}, 100 / 3),
        ("aaa", {"measure": "precision"}, 100 / 3),
        ("", {"measure": "precision"}, 0),
        ("cab", {"measure": "ndcg"}, 100),
    ],
)
def test_the_retrieval_measures(retrieved, keys, score):
    assert retrieval(list(retrieved), ["a", "b", "c"], **keys).score == pytest.approx(score)


def test_ndcg_takes_graded_relevance():
    expected = ndcg_score([[1, 0, 3, 2]], [[4, 3, 2, 1]], k=3)
    result = retrieval(["a", "b", "c", "d"], {"a": 1, "b": 0, "c": 3, "d": 2}, measure="ndcg", k=3)
    assert result.score == pytest.approx(100 * expected)


def test_an_id_is_the_same_as_a_number_and_as_text():
    assert retrieval([7, 8.0], {"7": 1, "8": 1}).score == 100


@pytest.mark.parametrize(
    ("retrieved", "relevant", "status"),
    [([{"id": "a"}], ["a"], "errored"), (["a"], "a, b", "errored"), (["a"], [], "unavailable")],
)
def test_what_is_not_a_list_of_ids_is_never_scored(retrieved, relevant, status):
    assert retrieval(retrieved, relevant).status == status


def test_a_case_with_no_relevant_document_is_refused_at_its_row(project, dataset):
    assertion = {"type": "retrieval", "retrieved": "[output]", "relevant": "case.relevant"}
    rows = [{"q": "a", "relevant": ["a"]}, {"q": "b", "relevant": []}]
    project.suite(dataset=dataset(rows), assertions=[assertion])
    refusal = project.refusal()
    assert "names no relevant document" in refusal
    assert "rows.jsonl:2" in refusal


def test_the_retrieval_measures_are_those_of_trec_eval(project, dataset):
    topics = [json.loads(line) for line in shared("data/measures/trec.jsonl").read_text().splitlines()]
    common = {"type": "retrieval", "retrieved": "json(output)", "relevant": "case.relevant"}
    cutoffs = {"map": None, "mrr": None, "precision": 10, "ndcg": 10}
    assertions = [common | {"label": measure, "measure": measure, "k": k} for measure, k in cutoffs.items()]
    project.suite(prompt=None, output="case.retrieved", dataset=dataset(topics), assertions=assertions)
    means = {label: round(sum(scores) / len(scores), 2) for label, scores in scores_of(project.run()).items()}
    assert means == {"map": 17.85, "mrr": 40.64, "precision": 30.00, "ndcg": 30.16}


@pytest.mark.parametrize(
    ("expression", "status", "passed", "score"),
    [
        ("100.0 - double(output.size()) * 10.0", "completed", True, 60),
        ("59", "completed", False, 59),
        ("-20", "completed", False, 0),
        ("140", "errored", False, None),
        ("0.0 / 0.0", "errored", False, None),
        ("true", "errored", False, None),
    ],
)
def test_a_score_comes_from_an_expression(expression, status, passed, score):
    result = evaluate("Mars", {"type": "score", "expression": expression, "threshold": 60})
    assert result.status == status
    assert result.passed is passed
    assert result.score == score


def test_a_result_says_whether_its_score_is_on_a_scale():
    assert not evaluate("a", {"type": "contains", "value": "a"}).graded
    assert evaluate("not JSON", {"type": "json_deep_compare", "expected": [1]}).graded


HAS_MARS = {"type": "contains", "value": "Mars"}
HAS_VENUS = {"type": "contains", "value": "Venus"}
BROKEN = {"type": "expression", "expression": "1 / 0 == 1"}


@pytest.mark.parametrize(
    ("keys", "status", "passed", "score"),
    [
        ({"assertions": [HAS_MARS, HAS_VENUS]}, "completed", False, 50),
        ({"assertions": [HAS_MARS, HAS_VENUS], "threshold": 50}, "completed", True, 50),
        ({"assertions": [HAS_MARS, HAS_VENUS | {"weight": 3}], "threshold": 50}, "completed", False, 25),
        ({"assertions": [HAS_MARS, HAS_VENUS | {"weight": 0}]}, "completed", True, 100),
        ({"assertions": [HAS_MARS, HAS_VENUS], "negate": True}, "completed", True, 50),
        ({"assertions": [{"type": "group", "assertions": [HAS_MARS]}]}, "completed", True, 100),
        ({"assertions": [HAS_MARS, BROKEN], "threshold": 50}, "errored", False, None),
        ({"assertions": [HAS_VENUS, BROKEN]}, "completed", False, 0),
        ({"assertions": [{"type": "json_field", "field": "a", "expected": 1}], "negate": True}, "completed", False, 0),
    ],
)
def test_a_group_counts_as_one_assertion(keys, status, passed, score):
    result = evaluate("Mars", {"type": "group", **keys})
    assert result.status == status
    assert result.passed is passed
    assert result.score == score
    assert len(result.members) == len(keys["assertions"])


def test_a_groups_members_are_templates_and_may_call_judges(project, judge_says):
    judge_says({"score": 40})
    members = [{"type": "contains", "value": "{{q}}"}, {"type": "rubric_judge", "rubric": "Says {{q}}"}]
    project.suite(assertions=[{"type": "group", "assertions": members, "threshold": 70}])
    (group,) = project.run().assertions
    assert group["passed"]
    assert [call["rubric"] for call in group["judges"]] == ["Says ok"]


def test_weights_shape_the_score_and_a_weight_of_zero_cannot_fail(project):
    seventy = {"type": "score", "expression": "70", "threshold": 50, "weight": 2}
    project.suite(assertions=[{"type": "contains", "value": "ok"}, seventy, HAS_VENUS | {"weight": 0}])
    case = project.run().cases["a"]
    assert case["status"] == "passed"
    assert case["score"] == 80


@pytest.mark.parametrize(
    ("assertion", "complaint"),
    [
        ({"type": "similar", "value": "a"}, "needs an embedding model"),
        ({"type": "similar", "value": "a", "method": "rouge_l", "model": "local/e"}, "calls no model"),
        ({"type": "similar", "value": "a", "method": "rouge_l", "threshold": 0.8}, "Write 80"),
        ({"type": "similar", "value": "a", "method": "rouge_l", "max_distance": 1}, "method: levenshtein"),
        ({"type": "retrieval", "retrieved": "a", "relevant": "b", "measure": "ndgc"}, "Did you mean `ndcg`"),
        ({"type": "group", "assertions": []}, "empty"),
        ({"type": "group", "assertions": [{"type": "contains", "valeu": "a"}]}, "Did you mean `value`"),
        ({"type": "group", "assertions": [HAS_MARS | {"weight": 0}]}, "cannot fail"),
    ],
)
def test_a_wrong_assertion_is_refused_with_its_remedy(assertion, complaint):
    with pytest.raises(Problem, match=complaint):
        evaluate("x", assertion)
