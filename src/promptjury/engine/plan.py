"""From checked suites to the runs to make. All that can still be refused is refused here, before any call."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from promptjury.common.problems import Diagnostic, Invalid, Problem
from promptjury.common.values import digest
from promptjury.engine.baselines import Baselines
from promptjury.engine.options import Options
from promptjury.engine.runner import positions_of
from promptjury.providers.exchange import Usage
from promptjury.runs.records import Run, Summary
from promptjury.runs.snapshot import Snapshot
from promptjury.workspace.git import head_commit
from promptjury.workspace.project import Project
from promptjury.workspace.suite import Prompt, Suite


class Planned(NamedTuple):
    run: Run
    snapshot: Snapshot


def plan(project: Project, suites: Sequence[Suite], options: Options, baselines: Baselines | None) -> Iterator[Planned]:
    commit, now = head_commit(project.root), datetime.now(UTC)
    for suite in suites:
        gate = replace(suite.gate, regression=options.regression or suite.gate.regression)
        prompt, grading = digest(_content(suite.prompt), 8), _grading_digest(suite)
        for model in suite.prompt.models:
            compared = baselines if gate.regression_mode != "off" else None
            baseline, comparison = (
                compared.pair(suite, model, model_chosen=bool(options.model)) if compared else (None, None)
            )
            against = baseline and [
                baseline.prompt and _content(baseline.prompt),
                baseline.model,
                baseline.stored,
                baseline.skipped,
            ]
            cases = [
                (case.id, case.digest, case.metadata, [spec.definition for spec in case.assertions])
                for case in suite.cases
            ]
            run = Run(
                id="",
                suite=suite.name,
                model=model,
                project=suite.project,
                description=suite.description,
                source=suite.source,
                argument=suite.argument,
                model_chosen=bool(options.model),
                prompt_version=suite.version or prompt,
                suite_digest=digest([prompt, grading, cases, suite.sampling, gate, against], 16),
                grading_digest=grading,
                commit=commit,
                started_at=now,
                shard=options.part,
                filtered=suite.filtered,
                sampling=suite.sampling,
                gate=gate,
                comparison=comparison
                and replace(comparison, gating=gate.regression_mode == "fail" and not comparison.exempt),
            )
            snapshot = Snapshot(suite=suite, model=model, baseline=baseline)
            yield Planned(replace(run, summary=Summary(total=len(positions_of(run, snapshot)))), snapshot)


def _content(prompt: Prompt) -> object:
    """A prompt less its model and the places where it was written."""
    parts = [
        (part.role, part.text, part.syntax, {name: formula.text for name, formula in (part.inputs or {}).items()})
        for part in prompt.parts
    ]
    return [parts, prompt.parameters, prompt.output_schema, prompt.structured_output, prompt.tools, prompt.vars]


def _grading_digest(suite: Suite) -> str:
    judges = {alias: (judge.models, _content(judge)) for alias, judge in suite.judges.items()}
    return digest(
        [
            [spec.definition for spec in suite.assertions],
            judges,
            suite.default_judge,
            suite.sampling.reducer,
            suite.sampling.minimum_pass_rate,
        ],
        16,
    )


def check_providers(project: Project, snapshots: Sequence[Snapshot], options: Options) -> None:
    """Every model that the runs may call must be set up and, under a cost cap, have a price."""
    if options.replay:
        return
    models = {
        model
        for each in snapshots
        for model in (each.model, *each.suite.judges_of(), each.baseline.model if each.baseline else "")
    }
    for model in sorted(filter(None, models)):
        provider = project.provider(model)
        if problem := provider.missing_setup():
            raise Invalid(
                [
                    Diagnostic(
                        "note",
                        problem.message,
                        problem.hint,
                        project.node["providers"][provider.name].source,
                        code="provider_setup",
                    )
                ]
            )
        if options.max_cost is not None and provider.price(model.partition("/")[2], Usage(1, 1)) is None:
            hint = f"Give `{provider.name}` `pricing: {{input: N, output: N}}` in promptjury.yaml (USD per million)."
            raise Problem(f"the price of `{model}` is unknown, so --max-cost cannot be kept", hint)
