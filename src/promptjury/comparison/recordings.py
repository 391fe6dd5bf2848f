"""What a recording can say about the base."""

from collections.abc import Iterable
from pathlib import Path

from promptjury.calls.recording import RecordedCall, parse_recording
from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.comparison.entries import shapes_answers_alike
from promptjury.grading.sampler import RunContext
from promptjury.model.variant import Baseline, Variant
from promptjury.project.project import Project
from promptjury.project.revision import Revision


def base_recording(project: Project, baselines: Iterable[Baseline | None], path: Path) -> list[RecordedCall]:
    """A recording made without a baseline lacks the base's replies, which the base revision's recording has."""
    commits = [baseline.commit for baseline in baselines if isinstance(baseline, Variant) and baseline.commit]
    if not commits:
        return []
    files = project.files
    try:
        data = Revision(files.top, commits[0]).read(files.relative(path), limits.DATASET_BYTES)
        return parse_recording(data, str(path))
    except Problem:  # each case then says that its baseline was not recorded
        return []


def unrecorded_change(run: RunContext, variant: Variant, base_project: Project) -> str | None:
    """Why the run's recording cannot show what the change did, although it has a reply for each request."""
    replay = run.client.replay
    if replay is None or variant.output:
        return None
    head = run.project.provider(run.model)
    base = base_project.provider(variant.model)
    if variant.programs_changed and replay.is_the_bases_own(head):
        return f"the code of `{head.name}` was changed, but not the recording that answers for it"
    if head.name != base.name:
        return None
    if replay.answers_for_any_code(head, run.suite.name) and head.code_version != base.code_version:
        return f"the code of `{head.name}` was changed, and its recording is too old to say which code answered"
    if not shapes_answers_alike(base.config, head.config) and replay.is_the_bases_own(head):
        return f"the entry of `{head.name}` was changed, but not the recording that answers for it"
    return None
