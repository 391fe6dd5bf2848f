"""Drawing the fresh samples that a comparison needs. comparison/sampling.py chooses them."""

from promptjury.calls.call_id import Stage
from promptjury.common.tasks import for_each, together
from promptjury.comparison.pairing import LiveBase
from promptjury.comparison.sampling import FIRST_RUN_CALLS, most_fresh_pairs, next_draws
from promptjury.gate.assessment import Assessor
from promptjury.gate.evidence import CaseEvidence, Evidence, WantedPairs, sample_of
from promptjury.gate.outcomes import case_outcome
from promptjury.grading.sampler import Sampler
from promptjury.model.attempt import Attempt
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
    while batch := next_draws(assessor, most_pairs, shards):
        if halt := await drawer.draw(batch):
            return halt
    return None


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

    async def draw(self, batch: WantedPairs) -> str | None:
        """Returns why no further call could be made, if that came to pass."""
        if self._stage == "confirmation":
            self._comparison.screen_only = True
        self._runner.progress.expect(len(batch), "Running cases again on both sides")
        halts: list[str] = []

        async def draw_case(position: int) -> None:
            if halt := await self._draw_case(self._cases[position], batch[position]):
                halts.append(halt)
            self._runner.progress.advance(None)

        await for_each(list(batch), draw_case, at_once=self._runner.cases_at_once)
        return halts[0] if halts else None

    async def _draw_case(self, case: CaseEvidence, pairs: int) -> str | None:
        """If a call was halted, it keeps none of these pairs, and returns why. The journal has what was paid for."""
        head = self._runner.head
        numbers = range(len(case.fresh), pairs)
        try:
            head_case = await head.prepare(head.run.suite.cases[case.position])
            base_case = await self._base.prepare(head_case)
        except CallError:  # a prompt builder failed this time
            drawn = [SamplePair(Sample("errored"), Sample("errored")) for _ in numbers]
        else:
            attempted = await together([self._attempt_pair(base_case, head_case, number) for number in numbers])
            for on_base, on_head in attempted:
                for attempt in on_base + on_head:
                    if attempt.halted:
                        return attempt.halted
            drawn = [SamplePair(self._sample(on_base), self._sample(on_head)) for on_base, on_head in attempted]
        case.fresh += drawn
        self._store(case)
        return None

    async def _attempt_pair(self, base_case: PreparedCase, head_case: PreparedCase, number: int) -> list[list[Attempt]]:
        """The attempts of the baseline, and then those of the head."""
        sides = [(self._base.sampler, base_case), (self._runner.head, head_case)]
        return await together([self._attempt(sampler, prepared, number) for sampler, prepared in sides])

    async def _attempt(self, sampler: Sampler, prepared: PreparedCase, number: int) -> list[Attempt]:
        sampling = self._sampling
        indexes = range(number * sampling.samples, (number + 1) * sampling.samples)
        return await together([sampler.attempt(prepared, "off", stage=self._stage, sample=n) for n in indexes])

    def _sample(self, attempts: list[Attempt]) -> Sample:
        return sample_of(case_outcome(attempts, self._sampling), attempts, self._sampling)

    def _store(self, case: CaseEvidence) -> None:
        results = self._runner.results
        result = results.at(case.position)
        assert result and result.base
        result.base.confirmation = Confirmation.of(case.fresh)
        results.put(result)
