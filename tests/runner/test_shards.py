import pytest

CASES = [{"id": f"c{n}", "q": "no" if n % 4 == 0 else f"ok {n}", "metadata": {"half": n % 2}} for n in range(10)]
POLICY = {"rules": [{"id": "halves", "type": "metadata_pass_rate", "group_by": "half", "minimum": 0.5}]}


def shard(project, *parts, flags=()):
    return [project.run("--shard", part, "--out", f"shards/{part[0]}", *flags).code for part in parts]


@pytest.fixture
def suite(project):
    project.configure({"pricing": {"input": 1, "output": 1}})
    project.suite(cases=CASES, policy=POLICY, verdict={"passing_threshold": 0.7})
    project.suite("tiny")
    return project


@pytest.mark.parametrize("flags", [(), ("--omit-outputs",)])
def test_shards_decide_nothing_and_merge_to_the_verdict_of_one_run(suite, flags):
    whole = suite.run(*flags).report
    assert shard(suite, "1/3", "2/3", "3/3", flags=flags) == [0, 0, 0]
    suite.server.calls.clear()
    outcome = suite.cli("merge", "shards")
    assert (outcome.code, suite.server.calls) == (1, [])
    for one, merged in zip(whole["runs"], outcome.report["runs"], strict=True):
        timeless = [
            {key: value for key, value in run["summary"].items() if "latency" not in key} for run in (one, merged)
        ]
        assert (timeless[0], one["checks"]) == (timeless[1], merged["checks"])
        assert [result["id"] for result in one["results"]] == [result["id"] for result in merged["results"]]


def test_a_missing_repeated_or_mismatched_shard_is_an_error(suite):
    def complaint(*files):
        outcome = suite.cli("merge", *files)
        assert outcome.code == 2 and not (suite.root / "promptjury-report/results.json").exists()
        return outcome.err

    suite.run("--out", "whole")
    suite.run()
    shard(suite, "1/2", "2/2")
    assert "shard 2/2 of s (local/m) is missing" in complaint("shards/1/results.json")
    assert "is repeated" in complaint("shards", "shards/1")
    assert "not a shard" in complaint("whole")
    assert "no results.json" in complaint("evals")
    suite.suite(cases=CASES, policy=POLICY, verdict={"passing_threshold": 0.1})
    shard(suite, "2/2")
    assert "do not match" in complaint("shards")
