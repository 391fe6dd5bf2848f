import json

import pytest
from support.model_server import Say

CASES = [{"id": f"c{n}", "q": f"ok {n}"} for n in range(20)]


@pytest.fixture
def priced(project):
    """A cent a call."""
    project.configure({"pricing": {"input": 100, "output": 0}})
    project.suite(cases=CASES)
    return project


def test_a_dry_run_counts_calls_and_makes_none(priced):
    priced.run("--case", "c0", "--case", "c1")
    priced.configure({"pricing": {"input": 0, "output": 100}})
    outcome = priced.run("--dry-run", "--samples", 2)
    assert outcome.out.startswith("Calls to make: 38\nCalls cached: 2\nEstimated cost: $1.1400")
    assert (outcome.code, len(priced.server.calls), len(json.loads(priced.cli("runs", "--format", "json").out))) == (
        0,
        2,
        1,
    )


def test_a_dry_run_counts_judges_and_does_not_guess_a_price(project):
    project.suite(cases=CASES, assertions=[{"type": "rubric_judge", "rubric": "Good."}])
    estimate = json.loads(project.run("--dry-run", "--format", "json").out)
    assert (estimate["calls"], estimate["judge_calls"], estimate["cost_usd"]) == (20, 20, None)


def test_the_cap_holds_at_any_concurrency_and_the_run_can_go_on(priced):
    outcome = priced.run("--max-cost", "0.05", "--concurrency", 20, "--cache", "off")
    assert (outcome.code, len(priced.server.calls), outcome.run["summary"]["passed"]) == (3, 5, 5)
    assert "cost cap of $0.05" in outcome.out
    assert (priced.run("--resume", "latest").code, len(priced.server.calls)) == (0, 20)


def test_a_cap_that_is_not_reached_changes_nothing(priced):
    assert priced.run("--max-cost", "0.20").code == 0


def test_an_unpriced_model_refuses_to_start_under_a_cap(project):
    project.suite()
    outcome = project.run("--max-cost", 1)
    assert (outcome.code, project.server.calls) == (2, []) and "pricing" in outcome.err


def test_a_reply_that_cannot_be_priced_stops_a_capped_run(priced):
    priced.server.answer = lambda call: Say("ok", usage=None)
    assert (priced.run("--max-cost", 1).code, len(priced.server.calls)) == (3, 1)


def test_costs_are_exact_and_cached_tokens_are_billed_once(project):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 800}}
    project.server.answer = lambda call: Say("ok", usage=usage)
    project.configure({"pricing": {"input": 1, "output": 1, "cached_input": 0.1}})
    project.suite(cases=CASES[:3])
    summary = project.run().run["summary"]
    assert (summary["total_cost_usd"], summary["avg_cost_usd"]) == ("0.00084", "0.00028")


def test_a_free_candidate_does_not_hide_the_price_of_its_judge(project):
    paid = {"type": "openai-compatible", "base_url": project.server.url, "pricing": {"input": 10_000, "output": 0}}
    project.configure(local={"pricing": {"input": 0, "output": 0}}, providers={"paid": paid})
    judge = {"type": "rubric_judge", "rubric": "It is good.", "provider_id": "paid/judge"}
    project.suite(cases=[{"q": f"ok {number}"} for number in range(20)], assertions=[judge])
    project.server.answer = lambda call: {"reasoning": "Fine.", "score": 90}
    assert project.run("--max-cost", "3").code == 3
    assert len(project.server.calls_to("judge")) == 3  # at one dollar each
