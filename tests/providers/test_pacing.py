"""How long a run takes against each kind of rate limit, on a simulated clock."""

import asyncio
import math
import random
import selectors

import pytest

from promptjury.providers.faults import Cause, Fault
from promptjury.providers.retries import Retrier

IN_FLIGHT = 16


class SimulatedTime(selectors.DefaultSelector):
    """In place of waiting, it moves the clock on, by whole milliseconds as the real one does."""

    now = 1.0

    def select(self, timeout=None):
        self.now += math.ceil(timeout * 1000) / 1000 + 0.00002
        return []


class SimulatedLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.clock = SimulatedTime()
        super().__init__(self.clock)

    def time(self):
        return self.clock.now


class Bucket:
    def __init__(self, rate, burst):
        self.rate = rate
        self.burst = burst
        self.tokens = burst
        self.filled_at = 0

    def __call__(self, time):
        self.tokens = min(self.burst, self.tokens + (time - self.filled_at) * self.rate)
        self.filled_at = time
        if self.tokens < 1:
            return False
        self.tokens -= 1
        return True


def simulate(calls, accepts, retry_after=1, latency=0.002):
    """The seconds that the calls take, and the number of refusals. A call that is lost raises its error."""

    async def run():
        loop = asyncio.get_running_loop()
        began = loop.time()
        retrier = Retrier("it", None, str)
        slots = asyncio.Semaphore(IN_FLIGHT)

        async def attempt():
            await asyncio.sleep(random.uniform(0, 0.002))
            if not accepts(loop.time() - began):
                raise Fault(Cause.THROTTLED, "slow down", retry_after)
            await asyncio.sleep(latency)

        async def call():
            async with slots:
                _, retries = await retrier.call("m", attempt)
                return retries

        retries = await asyncio.gather(*(call() for _ in range(calls)))
        return loop.time() - began, sum(retries)

    random.seed(0)
    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        return runner.run(run())


@pytest.mark.parametrize("latency", [0.002, 0.2])
@pytest.mark.parametrize("rate", [2, 20, 50])
def test_a_limit_that_allows_no_burst_is_nearly_all_used(rate, latency):
    seconds, _ = simulate(rate * 30, Bucket(rate, burst=1), latency=latency)
    assert seconds <= 30 * 1.2


@pytest.mark.parametrize("rate", [50, 200])
def test_a_limit_that_allows_a_burst_is_all_used_and_most_calls_go_through_at_once(rate):
    seconds, refusals = simulate(rate * 10, Bucket(rate, burst=rate), retry_after=0)
    assert seconds <= 10.5
    assert refusals < rate * 10 / 3


@pytest.mark.parametrize(("share", "slowdown"), [(0.2, 1.25), (0.3, 1.7)])
def test_stray_refusals_cost_little_more_than_their_own_retries(share, slowdown):
    calm, _ = simulate(1600, lambda time: True, latency=0.2)
    troubled, _ = simulate(1600, lambda time: random.random() > share, retry_after=None, latency=0.2)
    assert troubled <= calm * slowdown


def test_the_full_pace_returns_after_an_outage():
    calm, _ = simulate(1600, lambda time: True, latency=0.2)
    troubled, _ = simulate(1600, lambda time: not 1 < time < 11, latency=0.2)
    assert troubled <= calm + 10 + 2
