"""Drawing the fresh samples that a comparison needs. comparison/sampling.py chooses them."""

from promptjury.calls.call_id import Stage
from promptjury.common.tasks import for_each, together
from promptjury.comparison.pairing import LiveBase
from promptjury.comparison.sampling import FIRST_RUN_CALLS, most_fresh_pairs, next_draws
from promptjury.gate.assessment import Assessor
from promptjury.gate.evidence import CaseEvidence, Evidence, WantedPairs, sample_of
from promptjury.gate.outcomes import case_outcome
from promptjury.grading.sampler import Sampler
from promptjury.model.comparison import Comparison, Confirmation, Sample, SamplePair
from promptjury.model.suite import Sampling
from promptjury.providers.errors import CallError
from promptjury.runner.runner import Runner
from promptjury.targets.target import PreparedCase


async def sample_further(runner: Runner) -> str | None:
    """Returns why no further call could be made, if that came to pass."""
    run = runner.run
    if run.comparison is None or not isinstance(runner.base, LiveBase):
        return None
    rules = run.gate.regression_rules
    if rules.max_calls == FIRST_RUN_CALLS:
        run.comparison.screen_only = True
        return None

    most_pairs = most_fresh_pairs(rules, run.summary.total)
    assessor = Assessor(_compared_cases(runner), rules, run.comparison.runs_compared)
    drawer = _Drawer(runner, runner.base, run.comparison, {case.position: case for case in assessor.cases})
    shards = run.shard.count if run.shard else 1
    while not drawer.halted:
        batch = next_draws(assessor, most_pairs, shards)
        if not batch:
            break
        await drawer.draw(batch)
    return drawer.halted


def _compared_cases(runner: Runner) -> list[CaseEvidence]:
    run = runner.run
    known_failures = run.gate.accepted_ids(run.started_at.date())
    evidence = Evidence(run)
    for result in runner.results:
        if result.id not in known_failures:
            evidence.add(result)
    return evidence.cases


class _Drawer:
    """Carries out batches of draws, and adds them to the evidence and to the stored results."""

    def __init__(self, runner: Runner, base: LiveBase, comparison: Comparison, cases: dict[int, CaseEvidence]) -> None:
        self.halted: str | None = None
        self._runner = runner
        self._base = base
        self._comparison = comparison
        self._cases = cases
        self._stage: Stage = "fresh"
        self._sampling = runner.run.sampling
        replay = runner.head.run.client.replay
        if replay and not replay.has_stage(runner.run.suite, "fresh"):
            # It was made without a baseline, or by the first release, which drew a few single attempts instead.
            self._stage = "confirmation"
            self._sampling = Sampling()

    async def draw(self, batch: WantedPairs) -> None:
        if self._stage == "confirmation":
            self._comparison.screen_only = True
        self._runner.progress.expect(len(batch), "Running cases again on both sides")

        async def draw_case(position: int) -> None:
            if not self.halted:
                await self._draw_case(self._cases[position], batch[position])
            self._runner.progress.advance(None)

        await for_each(list(batch), draw_case, at_once=self._runner.cases_at_once)

    async def _draw_case(self, case: CaseEvidence, pairs: int) -> None:
        head = self._runner.head
        numbers = range(len(case.fresh), pairs)
        try:
            head_case = await head.prepare(head.run.suite.cases[case.position])
            base_case = await self._base.prepare(head_case)
        except CallError:  # a prompt builder failed this time
            drawn = [SamplePair(Sample("errored"), Sample("errored")) for _ in numbers]
        else:
            drawn = await together([self._draw_pair(base_case, head_case, number) for number in numbers])
        if not self.halted:
            case.fresh += drawn
            self._store(case)

    async def _draw_pair(self, base_case: PreparedCase, head_case: PreparedCase, number: int) -> SamplePair:
        sides = [(self._base.sampler, base_case), (self._runner.head, head_case)]
        base, head = await together([self._draw_sample(sampler, prepared, number) for sampler, prepared in sides])
        return SamplePair(base, head)

    async def _draw_sample(self, sampler: Sampler, prepared: PreparedCase, number: int) -> Sample:
        sampling = self._sampling
        indexes = range(number * sampling.samples, (number + 1) * sampling.samples)
        attempts = await together([sampler.attempt(prepared, "off", stage=self._stage, sample=n) for n in indexes])
        for attempt in attempts:
            self.halted = self.halted or attempt.halted
        return sample_of(case_outcome(attempts, sampling), attempts, sampling)

    def _store(self, case: CaseEvidence) -> None:
        results = self._runner.results
        result = results.at(case.position)
        assert result and result.base
        result.base.confirmation = Confirmation.of(case.fresh)
        results.put(result)
