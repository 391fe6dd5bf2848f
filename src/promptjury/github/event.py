"""What started the workflow."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from promptjury.common.values import MISSING, dig


@dataclass(frozen=True)
class Event:
    name: str
    pull_request: int | None = None
    base: str | None = None
    head: str | None = None
    lacks_secrets: bool = False
    """GitHub withholds secrets from the pull requests of forks and of Dependabot."""


def read_event() -> Event:
    name = os.environ.get("GITHUB_EVENT_NAME", "")
    file = Path(os.environ.get("GITHUB_EVENT_PATH", ""))
    payload = json.loads(file.read_bytes()) if file.is_file() else {}

    def field(path: str) -> Any:
        value = dig(payload, path)
        return None if value is MISSING else value

    if name == "merge_group":
        return Event(name, base=field("merge_group.base_sha"), head=field("merge_group.head_sha"))
    if name != "pull_request":
        return Event(name)
    from_fork = field("pull_request.head.repo.full_name") != os.environ.get("GITHUB_REPOSITORY")
    from_dependabot = os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"
    return Event(
        name,
        pull_request=field("pull_request.number"),
        base=field("pull_request.base.sha"),
        head=field("pull_request.head.sha"),
        lacks_secrets=from_fork or from_dependabot,
    )
