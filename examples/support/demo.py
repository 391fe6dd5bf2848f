"""demo.py [FLAGS]: judges two edits of this example's prompt, as promptjury would judge two pull requests.

Each edit is made in a scratch git repository, so yours is left alone. The replies were recorded from
SmolLM2-1.7B-Instruct. FLAGS go to `promptjury run`: `--model PROVIDER/MODEL` asks a live model instead.
`--record` alone records the replies again.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

EXAMPLE = Path(__file__).resolve().parent
PROMPT = "prompts/triage.md"


class Edit(NamedTuple):
    name: str
    story: str
    prompt: str
    exit_code: int
    """What the recorded replies lead to."""


EDITS = [
    Edit("add-examples", "Someone adds four examples to the prompt.", PROMPT, 0),
    Edit("add-fallback", "Someone else adds one sentence, which looks harmless.", "demo/with-fallback.md", 1),
]


def without_git_settings() -> dict[str, str]:
    """The user's hooks, signing keys and GIT_DIR have no place in the scratch repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return environment | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Demo", "-c", "user.email=demo@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, env=without_git_settings(), check=True)


def make_pull_request(folder: Path, edit: Edit) -> None:
    for name in ("evals", "prompts"):
        shutil.copytree(EXAMPLE / name, folder / name)
    shutil.copy(EXAMPLE / "demo/original.md", folder / PROMPT)
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message=Route tickets")
    shutil.copy(EXAMPLE / edit.prompt, folder / PROMPT)


def judge(edit: Edit, flags: list[str], reports: Path) -> int:
    with TemporaryDirectory() as scratch:
        make_pull_request(Path(scratch), edit)
        command = [sys.executable, "-m", "promptjury", "run", "--baseline", "main", "--out", str(reports), *flags]
        return subprocess.run(command, cwd=scratch, env=without_git_settings()).returncode


def main(flags: list[str]) -> int:
    is_live = any(flag.startswith("--model") for flag in flags)
    source = "--record" if "--record" in flags else "--replay"
    flags = [flag for flag in flags if flag != "--record"]
    pages = []
    for edit in EDITS:
        print(f"\n=== {edit.story}\n", flush=True)
        recording = [] if is_live else [source, str(EXAMPLE / "demo" / f"{edit.name}.jsonl")]
        reports = EXAMPLE / "promptjury-report" / edit.name
        exit_code = judge(edit, flags + recording, reports)
        expected = (0, 1) if is_live else (edit.exit_code,)
        if exit_code not in expected:
            return exit_code or 1
        pages.append(f"  {'Refused: ' if exit_code else 'Accepted:'} {reports / 'index.html'}")
    print("\nOpen the reports:", *pages, sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
