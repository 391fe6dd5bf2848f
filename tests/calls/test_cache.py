import sqlite3
import time
from contextlib import closing

import pytest
from support.model_server import Fail, ModelServer, Say


def outputs(outcome):
    return [attempt["output"] for result in outcome.run["results"] for attempt in result["attempts"]]


def test_each_sample_has_its_own_entry(project):
    replies = iter("ABCDEF")
    project.server.answer = lambda call: next(replies)
    project.suite(sampling={"samples": 3})
    cold, warm = outputs(project.run()), project.run()
    assert sorted(cold) == ["A", "B", "C"] and outputs(warm) == cold
    assert "3 of 3 replies came from the cache" in warm.out


def test_a_new_assertion_costs_no_call_and_decides_afresh(project):
    project.suite(cases=[{"q": "cat"}], assertions=[{"type": "regex", "value": "cat"}])
    assert project.run().code == 0
    project.suite(cases=[{"q": "cat"}], assertions=[{"type": "regex", "value": "dog"}])
    assert (project.run().code, len(project.server.calls)) == (1, 1)


def test_the_key_is_the_whole_request_and_the_endpoint(project):
    for keys in ({}, {"cases": [{"q": "ok 2"}]}, {"prompt": {"template": "{{q}}", "parameters": {"seed": 1}}}):
        project.suite(**keys)
        project.run()
    with ModelServer() as elsewhere:
        project.configure({"base_url": elsewhere.url})
        project.run()
    assert (len(project.server.calls), len(elsewhere.calls)) == (3, 1)


@pytest.mark.parametrize("first", [Fail(), Say("ok", "content_filter"), Say("")])
def test_it_holds_no_error(project, first):
    replies = iter([first, "ok"])
    project.server.answer = lambda call: next(replies)
    project.suite()
    assert [project.run().code, project.run().code] == [3, 0]


def test_off_and_refresh_reach_the_candidate_and_the_judge(project):
    numbers = iter(range(99))
    project.server.answer = lambda call: "ok" if call["model"] == "m" else {"score": 80 + next(numbers)}
    project.suite(assertions=[{"type": "rubric_judge", "rubric": "Good."}])
    scores = [project.run("--cache", mode).cases["a"]["score"] for mode in ("use", "off", "use", "refresh", "use")]
    assert (scores, len(project.server.calls)) == ([80, 81, 80, 82, 82], 6)


def test_a_cached_reply_keeps_its_cost_and_latency_but_spends_nothing(project):
    project.server.answer = lambda call: time.sleep(0.03) or "ok"
    project.configure({"pricing": {"input": 1, "output": 1}})
    project.suite(assertions=[{"kind": "expression", "expression": "response.latency_ms < 20"}])
    cold, warm = project.run().run, project.run().run
    assert (warm["status"], warm["summary"]) == ("failed", cold["summary"])
    assert (float(cold["calls"]["spent_usd"]), float(warm["calls"]["spent_usd"])) == (0.00011, 0)


def test_entries_expire_after_seven_days_and_are_pruned(project):
    project.suite(cases=[{"q": "ok 1"}, {"q": "ok 2"}])
    project.run()
    project.suite(cases=[{"q": "ok 1"}])
    with closing(sqlite3.connect(project.root / ".promptjury/cache.sqlite", isolation_level=None)) as cache:
        for days, live, rows in ((6.9, 0, 2), (0.2, 1, 1)):
            cache.execute("UPDATE replies SET stored_at = stored_at - ?", [days * 86400])
            assert project.run().run["calls"]["live"] == live
            assert cache.execute("SELECT count(*) FROM replies").fetchall() == [(rows,)]


def test_a_damaged_cache_costs_calls_and_mends_itself(project):
    project.suite()
    project.write(".promptjury/cache.sqlite", b"not a database" * 100)
    assert "cache could not be used" in project.run().out
    assert [project.run().run["calls"]["cached"] for _ in range(2)] == [0, 1]


def test_two_processes_share_it(project):
    for name in "ab":
        project.suite(name, cases=[{"q": f"ok {name} {n}"} for n in range(150)])
    processes = [project.spawn("run", f"evals/{name}.eval.yaml", "--out", name) for name in "ab"]
    assert [(process.communicate() and process.returncode) for process in processes] == [0, 0]
    assert [run["calls"]["cached"] for run in project.run().report["runs"]] == [150, 150]
