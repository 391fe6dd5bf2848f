"""What is tried again, what is not, and when a provider is given up."""

import asyncio
import random
import time
from collections import Counter
from email.utils import formatdate

import pytest
from support.ollama import free_port
from support.wire_server import (
    CUT,
    ENDLESS,
    HANG,
    RESET,
    Answer,
    ask,
    chat,
    compatible,
    complete,
    complete_all,
    provider,
)

from promptjury.model.messages import Reply
from promptjury.providers.errors import CallError, Halted, Rejected

PAGE = "<!DOCTYPE html><html><title>Bad gateway</title><body>busy</body></html>"
TRANSIENT = [
    Answer(500, "server busy"),
    Answer(503, {"error": {"message": "busy"}}),
    Answer(529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
    Answer(502, PAGE),
    Answer(200, PAGE),
    Answer(200, '{"choices": [{"mess'),
    Answer(200, {"choices": []}),
    Answer(200, {"error": {"code": 502, "message": "upstream"}}),
    Answer(429, "slow down"),
    RESET,
    CUT,
]


def error(status, message="no", **fields):
    return Answer(status, {"error": {"message": message} | fields})


def numbered(count):
    return [ask(str(number)) for number in range(count)]


@pytest.mark.parametrize("fault", TRANSIENT)
def test_a_transient_fault_costs_one_retry(wire, fault):
    wire.script(fault, chat())
    reply = complete(compatible(wire))
    assert reply.text == "Mars"
    assert reply.retries == 1
    assert len(wire.seen) == 2


def test_a_fifth_of_all_attempts_failing_loses_nothing(wire):
    attempts = Counter()

    def respond(seen):
        attempts[seen.question] += 1
        dice = random.Random(f"{seen.question}/{attempts[seen.question]}")
        return dice.choice(TRANSIENT) if dice.random() < 0.2 else chat(seen.question)

    wire.respond = respond
    replies = complete_all(compatible(wire), numbered(2000), in_flight=64)
    assert [reply.text for reply in replies] == [str(number) for number in range(2000)]
    assert sum(reply.retries for reply in replies) == len(wire.seen) - 2000 > 400


@pytest.mark.parametrize("fault", [Answer(500, "busy"), Answer(429, "busy")])
@pytest.mark.parametrize("retries", [0, 2])
def test_max_retries_is_exact(wire, fault, retries):
    wire.script(fault)
    with pytest.raises(CallError, match=f"it: HTTP {fault.status}: busy"):
        complete(compatible(wire, max_retries=retries))
    assert len(wire.seen) == retries + 1


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (error(400, "too long"), "HTTP 400: too long"),
        (error(429, "Request too large for m on tokens per min"), "too large"),
        (Answer(500, "never", {"x-should-retry": "false"}), "HTTP 500: never"),
        (Answer(429, "later", {"retry-after": "50000"}), "a wait of 50,000 s"),
        (Answer(307, "", {"location": "/elsewhere"}), "a redirect to /elsewhere, which is not followed"),
        (ENDLESS, "larger than 16 MiB"),
        (Answer(200, "data: {}\n\n", {"content-type": "text/event-stream"}), "set the parameter `stream: false`"),
    ],
)
def test_what_cannot_improve_is_not_retried(wire, answer, words):
    wire.script(answer)
    with pytest.raises(CallError, match=words):
        complete(compatible(wire))
    assert len(wire.seen) == 1


@pytest.mark.parametrize(
    "asking",
    [
        lambda: (0.3, Answer(429, "", {"retry-after": "0.3"})),
        lambda: (0.3, Answer(503, "", {"retry-after-ms": "300", "retry-after": "50000"})),
        lambda: (
            0.3,
            error(429, details=[{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.3s"}]),
        ),
        lambda: (0.4, Answer(429, "", {"retry-after": formatdate(time.time() + 1.5, usegmt=True)})),
    ],
    ids=["seconds", "milliseconds", "body", "date"],
)
def test_a_call_never_returns_before_it_was_asked_to(wire, asking):
    times = []
    waits = []

    def respond(seen):
        times.append(time.monotonic())
        wait, refusal = asking()
        waits.append(wait)
        return refusal if len(times) == 1 else chat()

    wire.respond = respond
    assert complete(compatible(wire)).retries == 1
    assert times[1] - times[0] >= waits[0]


@pytest.mark.parametrize("value", ["-2", "nan", "inf", "soon", "", "Wed, 21 Oct 2015 07:28:00 GMT"])
def test_a_senseless_retry_after_means_ordinary_back_off(wire, value):
    wire.script(Answer(429, "", {"retry-after": value}), chat())
    assert complete(compatible(wire)).retries == 1


def test_one_request_that_never_answers_is_one_error(wire):
    wire.respond = lambda seen: HANG if seen.question == "7" else chat()
    results = complete_all(compatible(wire, timeout=0.5), numbered(20))
    assert [(type(r), str(r)) for r in results if not isinstance(r, Reply)] == [
        (CallError, "it: timed out after 0.5 s; raise its `timeout` if it needs longer (2 attempts)")
    ]


def test_an_endpoint_that_never_answers_is_stopped_when_the_first_calls_time_out(wire):
    wire.script(HANG)
    results = complete_all(compatible(wire, timeout=1), numbered(200))
    assert {type(result) for result in results} == {Halted}
    assert sorted(seen.question for seen in wire.seen) == list("01234567")


def test_a_slow_model_is_not_paid_twice_for_a_call_that_timed_out(wire):
    async def respond(seen):
        await asyncio.sleep(1.1)
        return chat() if seen.question == "0" else HANG

    wire.respond = respond
    _, timed_out = complete_all(compatible(wire, timeout=2), numbered(2))
    assert "timed out" in str(timed_out)
    assert len(wire.seen) == 2


@pytest.mark.parametrize(
    ("answer", "calls"),
    [
        (error(401, "Incorrect API key"), 3),
        (error(400, "API key not valid", details=[{"reason": "API_KEY_INVALID"}]), 3),
        (error(404, "no such model", code="model_not_found"), 3),
        (error(429, type="insufficient_quota"), 1),
        (error(429, code="credit_balance_exhausted"), 1),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), 1),
        (error(429, details=[{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}]), 1),
        (error(400, "Your credit balance is too low"), 1),
        (error(402), 1),
        (Answer(429, "", {"retry-after": "50000"}), 3),
    ],
)
def test_a_hopeless_provider_is_stopped_with_one_message(wire, answer, calls):
    wire.script(answer)
    results = complete_all(compatible(wire), numbered(200), in_flight=1)
    assert len(wire.seen) == calls
    [(kind, message)] = {(type(result), str(result)) for result in results[calls - 1 :]}
    assert kind is Halted
    assert f"HTTP {answer.status}" in message


def test_an_unknown_judge_is_stopped_between_the_candidates_successes(wire):
    wire.respond = lambda seen: chat() if seen.body["model"] == "m" else error(404)
    results = complete_all(compatible(wire), [ask(), ask(model="judge")] * 10, in_flight=1)
    assert Counter(map(type, results)) == {Reply: 10, CallError: 2, Halted: 8}


def test_a_firewall_that_blocks_some_cases_does_not_stop_a_key_that_works(wire):
    wire.script(chat(), *[Answer(403, PAGE)] * 10, chat())
    assert complete_all(compatible(wire), numbered(12), in_flight=1)[-1].text == "Mars"


def test_a_dead_endpoint_is_stopped():
    url = f"http://127.0.0.1:{free_port()}/v1"
    results = complete_all(provider(type="openai-compatible", base_url=url), numbered(200))
    assert sum(isinstance(result, Halted) for result in results) == 198
    assert f"cannot connect to {url}/chat/completions: Connection refused" in str(results[-1])


def test_a_server_that_fails_everything_is_stopped(wire):
    wire.script(Answer(500, "down"))
    results = complete_all(compatible(wire, max_retries=0), numbered(200), in_flight=1)
    assert len(wire.seen) == 20
    assert isinstance(results[-1], Halted)


@pytest.mark.parametrize("status", [400, 403, 500])
def test_cases_that_always_fail_do_not_stop_the_rest(wire, status):
    """Slow to fail, they come to fill every slot and then fail one after another."""
    poison = {str(number) for number in (*range(10), *range(10, 200, 5))}
    wire.respond = lambda seen: error(status, "flagged") if seen.question in poison else chat()
    results = complete_all(compatible(wire, max_retries=1), numbered(200))
    assert Counter(map(type, results)) == {
        Rejected if status < 500 else CallError: len(poison),
        Reply: 200 - len(poison),
    }


def test_a_stop_wakes_the_calls_that_wait(wire):
    wire.script(Answer(429, "", {"retry-after": "100"}), error(429, type="insufficient_quota"))
    assert [type(result) for result in complete_all(compatible(wire), numbered(2))] == [Halted, Halted]


def test_a_cancelled_call_ends_at_once_and_its_connection_by_the_timeout(wire):
    wire.script(HANG)

    async def run():
        target = compatible(wire, timeout=1)
        call = asyncio.create_task(target.complete(ask()))
        while not wire.seen:
            await asyncio.sleep(0.01)
        call.cancel()
        await asyncio.wait([call])
        await target.aclose()
        return call.cancelled()

    assert asyncio.run(run())
    assert wire.hung_up.wait(10)


def test_a_rate_limit_loses_nothing(wire):
    bucket = {"tokens": 20.0, "at": time.monotonic()}
    refused = []

    def respond(seen):
        now = time.monotonic()
        bucket.update(tokens=min(20, bucket["tokens"] + (now - bucket["at"]) * 100), at=now)
        if bucket["tokens"] < 1:
            refused.append(seen)
            return Answer(429, "", {"retry-after": "0"})
        bucket["tokens"] -= 1
        return chat()

    wire.respond = respond
    results = complete_all(compatible(wire), numbered(150), in_flight=64)
    assert all(isinstance(result, Reply) for result in results)
    assert sum(reply.retries for reply in results) == len(refused) > 0
