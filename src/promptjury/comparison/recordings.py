"""The base revision's own copy of a recording."""

from collections.abc import Iterable
from pathlib import Path

from promptjury.calls.recording import RecordedCall, parse_recording
from promptjury.common import limits
from promptjury.common.problems import Problem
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
