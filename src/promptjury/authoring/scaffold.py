"""`promptjury init`: a starter suite, its configuration, and a workflow that runs it."""

import json
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from promptjury.authoring import origins
from promptjury.authoring.schemas import editor_schemas
from promptjury.common.assets import asset
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Problem
from promptjury.project.project import CONFIG, Project
from promptjury.providers import Provider, required_variables

WORKFLOW = ".github/workflows/promptjury.yml"
ACTION_PLACEHOLDER = "<owner>/promptjury@<commit>"
"""No account can have angle brackets in its name, so this can never hand the keys to anyone."""

_ACTION = re.compile(r"[\w.-]+(/[\w.-]+)+@[\w./+-]+|\./[\w./-]*", re.ASCII)
_PLAIN_SCALAR = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*", re.IGNORECASE | re.ASCII)


class Scaffold(NamedTuple):
    written: dict[Path, bool]
    """Whether each file was written. One that exists is left alone."""
    next_steps: list[str]
    """What the workflow needs before it can run."""


def scaffold(root: Path, model: str, action: str | None) -> Scaffold:
    if action is not None and not _ACTION.fullmatch(action):
        hint = "Write OWNER/REPO@REF: your copy of promptjury's repository, and a commit or a tag of it."
        raise Problem(f"`{action}` does not name an action", hint)
    project = Project(root)
    workflow, next_steps = _workflow(project, project.full_name(model), action)
    workflow_path = project.files.top / WORKFLOW  # GitHub reads workflows only at the top of the repository
    files = {
        root / CONFIG: asset("scaffold/promptjury.yaml"),
        root / "evals/triage.eval.yaml": asset("scaffold/triage.eval.yaml").replace("$MODEL", _scalar(model)),
        workflow_path: workflow,
        **editor_schemas(root),
    }
    written = {}
    for path, text in files.items():
        written[path] = not (path.exists() or path.is_symlink())
        if written[path]:
            write_atomically(path, [text.encode()])
    if not written[workflow_path]:
        next_steps = [f"{WORKFLOW} was kept, so set its `uses:` line to {action} yourself."] if action else []
    return Scaffold(written, next_steps)


def _workflow(project: Project, model: str, action: str | None) -> tuple[str, list[str]]:
    """Its text, and what the user must do before it can run."""
    from jinja2 import Environment, StrictUndefined

    top = project.files.top
    origin = origins.origin_of(top)
    on_enterprise_server = origin is not None and origin.is_enterprise_server
    action = action or origins.installed_action(origin)
    provider = project.provider(model)
    serves_ollama = provider.config.type == "ollama" and not provider.config.base_url
    variables = required_variables(provider.config)
    folder = project.root.relative_to(top).as_posix()

    # The usual braces are taken by GitHub's own expressions.
    jinja = Environment("<%", "%>", "<<", ">>", trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
    jinja.filters["scalar"] = _scalar
    text = jinja.from_string(asset("scaffold/workflow.yml.jinja")).render(
        action=action,
        placeholder=ACTION_PLACEHOLDER,
        branch=origins.default_branch(top),
        folder=None if folder == "." else folder,
        state_folder=project.path(".promptjury"),
        report_folder=project.path("promptjury-report"),
        variables=variables,
        ollama_model=model.partition("/")[2] if serves_ollama else None,
        on_enterprise_server=on_enterprise_server,
    )

    steps = []
    if not action:
        steps.append(
            f"Push a copy of promptjury to a GitHub repository that you control. In {WORKFLOW}, replace"
            f" {ACTION_PLACEHOLDER} with that repository and commit. Until then the workflow cannot run."
        )
    if variables:
        steps.append(f"Add {' and '.join(variables)} to the repository's secrets.")
    if origin and on_enterprise_server:
        steps.append(f"{origin.host} was taken for a GitHub Enterprise Server. Set `runs-on` to a Linux runner of it.")
    return text, steps + _provider_steps(provider)


def _provider_steps(provider: Provider) -> list[str]:
    if provider.is_application:
        return ["If the application has dependencies, install them and run `promptjury github` in a plain step."]
    if urlsplit(provider.config.base_url or "").hostname in ("localhost", "127.0.0.1", "::1"):
        return ["The provider's `base_url` is on this machine. Start that server under the workflow's `services`."]
    return []


def _scalar(text: str) -> str:
    """The text as a YAML value."""
    return text if _PLAIN_SCALAR.fullmatch(text) else json.dumps(text, ensure_ascii=False)
