"""From checked suites to the runs to make. All that can still be refused is refused here, before any call."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from promptjury.common.problems import Diagnostic, Invalid, Problem
from promptjury.common.values import digest
from promptjury.comparison.baselines import Baselines
from promptjury.model.messages import Usage
from promptjury.model.run import Run
from promptjury.model.snapshot import Snapshot
from promptjury.model.suite import Prompt, Suite
from promptjury.model.summary import Summary
from promptjury.project.git import head_commit
from promptjury.project.project import Project
from promptjury.runner.options import Options
from promptjury.runner.runner import positions_of


class Planned(NamedTuple):
    run: Run
    snapshot: Snapshot


def plan(project: Project, suites: Sequence[Suite], options: Options, baselines: Baselines | None) -> Iterator[Planned]:
    commit, now = head_commit(project.root), datetime.now(UTC)
    for suite in suites:
        gate = replace(suite.gate, regression=options.regression or suite.gate.regression)
        prompt, grading = digest(_content(suite.prompt), 8), _grading_digest(suite)
        for model in suite.prompt.models:
            baseline, comparison = None, None
            if baselines and options.regression != "off":
                baseline, comparison = baselines.pair(suite, model, model_chosen=bool(options.model))
                if gate.regression == "off":  # which this very change may have set, so say how it loosens the gate
                    baseline, comparison = baselines.exempt("the suite has `regression: off`", comparison.loosened)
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


def check_providers(project: Project, planned: Sequence[Planned], options: Options) -> None:
    """Every model that a gate depends on must be set up and, under a cost cap, have a price."""
    if options.replay:
        return
    own = {model for _, each in planned for model in (each.model, *each.suite.judges_of())}
    old = {each.baseline.model for _, each in planned if each.baseline}
    gating = {run.comparison.model for run, _ in planned if run.comparison and run.comparison.gating}
    for model in sorted(filter(None, own | old)):
        provider = project.provider(model)
        if (problem := provider.missing_setup()) and (model in own or model in gating):
            hint = problem.hint + " Only the baseline uses it: `--regression report` does without." * (model not in own)
            source = project.node["providers"][provider.name].source
            raise Invalid([Diagnostic("note", problem.message, hint, source, code="provider_setup")])
        if options.max_cost is not None and provider.price(model.partition("/")[2], Usage(1, 1)) is None:
            hint = f"Give `{provider.name}` `pricing: {{input: N, output: N}}` in promptjury.yaml (USD per million)."
            raise Problem(f"the price of `{model}` is unknown, so --max-cost cannot be kept", hint)
