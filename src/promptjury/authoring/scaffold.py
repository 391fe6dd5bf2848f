"""`promptjury init`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from promptjury.authoring.schemas import editor_schemas
from promptjury.common.assets import asset
from promptjury.common.disk import write_atomically
from promptjury.project.project import CONFIG, Project
from promptjury.providers.hosts import HOSTS


def scaffold(root: Path, model: str) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it was written: one that exists is left alone."""
    project = Project(root)
    project.full_name(model)
    top, workflow = project.files.top, asset("scaffold/workflow.yml")
    config = project.provider(model).config
    keys = (
        [config.api_key_env] if config.api_key_env else HOSTS[config.type].key_variables if config.type in HOSTS else ()
    )
    if keys:
        workflow = workflow.replace("OPENAI_API_KEY", keys[0])
    if top != root:  # GitHub reads workflows at the top alone
        workflow = _working_in(workflow, root.relative_to(top).as_posix())
    files = {
        root / CONFIG: asset("scaffold/promptjury.yaml"),
        root / "evals/triage.eval.yaml": asset("scaffold/triage.eval.yaml").replace("$MODEL", _scalar(model)),
        top / ".github/workflows/promptjury.yml": workflow,
        **editor_schemas(root),
    }
    for path, text in files.items():
        if absent := not (path.exists() or path.is_symlink()):
            write_atomically(path, [text.encode()])
        yield path, absent


def _working_in(workflow: str, folder: str) -> str:
    step = "uses: promptjury/promptjury@v0\n"
    workflow = workflow.replace(step, f"{step}        with:\n          working-directory: {_scalar(folder)}\n")
    return re.sub(r"(?<=path: )\.?promptjury.*", lambda path: _scalar(f"{folder}/{path[0]}"), workflow)


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z][\w.-]*/[\w./-]+", text) else json.dumps(text, ensure_ascii=False)
