"""`promptjury init`."""

import json
from collections.abc import Iterator
from pathlib import Path

from promptjury.authoring.schemas import editor_schemas
from promptjury.common.assets import asset
from promptjury.common.disk import write_atomically
from promptjury.workspace.git import checkout_of
from promptjury.workspace.project import CONFIG


def scaffold(root: Path, model: str) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was written: one that exists is left alone."""
    top, workflow = checkout_of(root) or root, asset("scaffold/workflow.yml")
    if top != root:  # GitHub reads workflows at the top alone
        workflow = _working_in(workflow, root.relative_to(top).as_posix())
    files = {
        root / CONFIG: asset("scaffold/promptjury.yaml"),
        root / "evals/triage.eval.yaml": asset("scaffold/triage.eval.yaml").replace("$MODEL", json.dumps(model)),
        top / ".github/workflows/promptjury.yml": workflow,
        **editor_schemas(root),
    }
    for path, text in files.items():
        if absent := not (path.exists() or path.is_symlink()):
            write_atomically(path, [text.encode()])
        yield path, absent


def _working_in(workflow: str, folder: str) -> str:
    step = "uses: promptjury/promptjury@v0\n"
    workflow = workflow.replace(step, f"{step}        with:\n          working-directory: {folder}\n")
    return workflow.replace("path: .promptjury", f"path: {folder}/.promptjury").replace(
        "path: promptjury-report", f"path: {folder}/promptjury-report"
    )
