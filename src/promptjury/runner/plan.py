"""From checked suites to the runs to make."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from promptjury.common.values import digest
from promptjury.comparison.sides import Baselines
from promptjury.grading.pairwise import input_fields
from promptjury.model.calibration import CalibrationResult
from promptjury.model.gate import Gate
from promptjury.model.run import Run
from promptjury.model.snapshot import Snapshot
from promptjury.model.suite import Prompt, Suite
from promptjury.model.summary import Summary
from promptjury.model.variant import Variant
from promptjury.project.git import head_commit
from promptjury.project.project import Project
from promptjury.runner.options import Options
from promptjury.runner.selection import CaseSelector

STORED_OUTPUTS = "stored outputs"
"""Stands in for the model of a suite that grades what its dataset holds."""


class PlannedRun(NamedTuple):
    run: Run
    snapshot: Snapshot


def positions_of(run: Run, snapshot: Snapshot) -> range:
    """The cases that a run has: every one, or every Nth for a shard."""
    total = len(snapshot.suite.cases)
    if run.shard:
        return range(run.shard.index - 1, total, run.shard.count)
    return range(total)


def plan(
    project: Project, suites: Sequence[Suite], options: Options, baselines: Baselines | None
) -> Iterator[PlannedRun]:
    commit = head_commit(project.root)
    started_at = datetime.now(UTC)
    selector = CaseSelector(project, options)
    for whole_suite in suites:
        for model in (STORED_OUTPUTS,) if whole_suite.output else whole_suite.prompt.models:
            suite = selector.select(whole_suite, model)
            if not suite.cases:
                continue
            gate = replace(suite.gate, regression=options.regression or suite.gate.regression)
            baseline = None
            comparison = None
            if baselines and options.regression != "off":
                baseline, comparison = baselines.pair(
                    suite, model, model_chosen=bool(options.model), regression=options.regression
                )
            snapshot = Snapshot(suite=suite, model=model, baseline=baseline)
            run = _new_run(snapshot, gate, options, commit, started_at)
            summary = Summary(total=len(positions_of(run, snapshot)))
            yield PlannedRun(replace(run, comparison=comparison, summary=summary), snapshot)


def _new_run(snapshot: Snapshot, gate: Gate, options: Options, commit: str | None, started_at: datetime) -> Run:
    suite = snapshot.suite
    prompt_digest = digest(_prompt_content(suite.prompt), 8)
    grading_digest = _grading_digest(suite)
    calibration = None
    if suite.calibration:
        calibration = CalibrationResult(assertion=suite.calibration.assertion, minimum=suite.calibration.minimum)
    return Run(
        id="",
        suite=suite.name,
        model=snapshot.model,
        label=suite.label,
        project=suite.project,
        description=suite.description,
        source=suite.source,
        argument=suite.argument,
        model_chosen=bool(options.model),
        flags=options.flags_to_repeat(),
        input_fields=input_fields(suite),
        prompt_version=suite.version or prompt_digest,
        prompt_digest=prompt_digest,
        suite_digest=_suite_digest(snapshot, gate, prompt_digest, grading_digest),
        grading_digest=grading_digest,
        commit=commit,
        started_at=started_at,
        shard=options.parsed_shard,
        filtered=suite.filtered,
        sampling=suite.sampling,
        gate=gate,
        calibration=calibration,
    )


def _suite_digest(snapshot: Snapshot, gate: Gate, prompt_digest: str, grading_digest: str) -> str:
    suite = snapshot.suite
    baseline: object = snapshot.baseline
    if isinstance(baseline, Variant):
        baseline = [_prompt_content(baseline.prompt), baseline.model, baseline.commit]
    cases = [
        (case.id, case.digest, case.metadata, [spec.definition for spec in case.assertions]) for case in suite.cases
    ]
    return digest([prompt_digest, grading_digest, cases, suite.sampling, suite.conversation, gate, baseline], 16)


def _prompt_content(prompt: Prompt) -> list[object]:
    """A prompt without its model and without the places where it was written."""
    parts: list[object] = []
    for part in prompt.parts:
        inputs = {name: expression.text for name, expression in (part.inputs or {}).items()}
        parts.append((part.role, part.text, part.syntax, inputs))
        parts += part.includes
    content: list[object] = [parts, prompt.parameters, prompt.output_schema, prompt.structured_output]
    content += [prompt.tools, prompt.vars]
    if prompt.handlers or prompt.builder or prompt.tools_field:
        content += [prompt.handlers, prompt.builder, prompt.tools_field, prompt.max_steps]
    return content


def _grading_digest(suite: Suite) -> str:
    judges = {alias: (judge.models, _prompt_content(judge)) for alias, judge in suite.judges.items()}
    definitions = [spec.definition for spec in suite.assertions]
    grading = [definitions, judges, suite.default_judge, suite.sampling.reducer, suite.sampling.minimum_pass_rate]
    if suite.transform:
        grading.append(suite.transform.text)
    return digest(grading, 16)
