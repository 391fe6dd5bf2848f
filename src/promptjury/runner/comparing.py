"""Drawing the further samples that a comparison needs."""

from promptjury.common.tasks import for_each, together
from promptjury.comparison.pairing import LiveBase
from promptjury.gate.regression import Screen, confirm, draw
from promptjury.gate.statistics import ALPHA, CONFIRMATION_SAMPLES, confirmation_samples
from promptjury.model.comparison import Confirmation
from promptjury.runner.runner import Runner


async def sample_further(runner: Runner, *, is_retry: bool) -> str | None:
    """Returns why no further call could be made, if that came to pass."""
    if not isinstance(runner.base, LiveBase):
        return None
    halted = None if is_retry else await _redraw_if_stale(runner)
    return halted or await _confirm_flips(runner, runner.base)


def _screen(runner: Runner) -> Screen:
    screen = Screen()
    for result in runner.results:
        screen.add(result)
    return screen


async def _redraw_if_stale(runner: Runner) -> str | None:
    screen = _screen(runner)
    looks_worse = screen.any_worse if runner.run.shard else screen.p() <= ALPHA
    if not (screen.used_cache and runner.run.comparison and looks_worse):
        return None
    runner.run.comparison.redrawn = True
    differing = [result.position for result in runner.results if result.base and result.base.attempts]
    runner.progress.expect(len(differing), "Drawing both prompts again, uncached")
    return await runner.run_cases(differing, "refresh", None)


async def _confirm_flips(runner: Runner, base: LiveBase) -> str | None:
    flips = _screen(runner).flips
    run = runner.run
    comparison = run.comparison
    assert comparison
    replay = runner.head.run.client.replay
    planned = CONFIRMATION_SAMPLES if run.shard else confirmation_samples(len(flips))
    halts: list[str] = []

    async def sample_both(position: int) -> None:
        result = runner.results.at(position)
        assert result and result.base
        head_case = await runner.head.prepare(runner.head.run.suite.cases[position])
        sides = (base.sampler, await base.prepare(head_case)), (runner.head, head_case)
        drawn = result.base.confirmation = result.base.confirmation or Confirmation(planned)
        for sample in range(drawn.head.passed + drawn.head.failed + drawn.head.errored, drawn.planned):
            if halts or (not run.shard and confirm(drawn, len(flips)) != "open"):
                break
            old, new = await together(
                [sampler.attempt(case, "off", stage="confirmation", sample=sample) for sampler, case in sides]
            )
            halts.extend(attempt.halted for attempt in (old, new) if attempt.halted)
            draw(drawn.base, old.status)
            draw(drawn.head, new.status)
        if replay and drawn.planned in (drawn.base.errored, drawn.head.errored):
            result.base.confirmation = None
            comparison.screen_only = True
        runner.results.put(result)
        runner.progress.advance(None)

    if flips:
        runner.progress.expect(len(flips), "Confirming flips on fresh samples")
        await for_each(list(flips), sample_both, at_once=runner.cases_at_once)
    elif replay and not replay.has_comparison(run.suite):
        comparison.screen_only = any(result.base and result.base.attempts for result in runner.results)
    return halts[0] if halts else None
