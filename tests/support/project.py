"""A user's project in a scratch folder, and the commands that they would type in it."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

from promptjury.cli import app

REPOSITORY = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("promptjury"))


def shared(path):
    """A file of the material that is kept beside the checkout."""
    if not (file := REPOSITORY.parent / "shared" / path).exists():
        pytest.skip(f"../shared/{path} is absent")
    return file


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    project: "Project"

    @property
    def report(self):
        return json.loads(self.project.read("promptjury-report/results.json"))

    @property
    def run(self):
        (run,) = self.report["runs"]
        return run

    @property
    def cases(self):
        return {result["id"]: result for result in self.run["results"]}

    @property
    def statuses(self):
        return [result["status"] for result in self.run["results"]]

    @property
    def assertions(self):
        """Those of the first attempt at the first case."""
        return self.run["results"][0]["attempts"][0]["assertions"]


class Project:
    """Its provider `local` is the model server, and `local/m` and `local/judge` are its default models."""

    def __init__(self, root, server):
        self.root, self.server = root, server
        self.configure()

    def configure(self, local=None, providers=None, **keys):
        entry = {"type": "openai-compatible", "base_url": self.server.url, **(local or {})}
        defaults = {"model": "local/m", "judge": "local/judge"}
        self.write(
            "promptjury.yaml",
            {"workspace": "acme", "defaults": defaults, "providers": {"local": entry, **(providers or {})}, **keys},
        )

    def write(self, path, content):
        """Bytes as they are, text dedented, and anything else as JSON or YAML by the file's name."""
        if isinstance(content, str):
            content = textwrap.dedent(content).removeprefix("\n").encode()
        elif not isinstance(content, bytes):
            content = (
                json.dumps(content) if path.endswith(".json") else yaml.safe_dump(content, sort_keys=False)
            ).encode()
        (file := self.root / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        return file

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def suite(self, name="s", template="{{q}}", **keys):
        """By default one case, whose `q` the server echoes, and a gate."""
        defaults = {
            "prompt": {"template": template},
            "assertions": [{"type": "contains", "value": "ok"}],
            "verdict": {"passing_threshold": 1},
        }
        defaults |= {} if "dataset" in keys else {"cases": [{"id": "a", "q": "ok"}]}
        return self.write(
            f"evals/{name}.eval.yaml", {key: value for key, value in (defaults | keys).items() if value is not None}
        )

    def cli(self, *arguments, typed=None):
        """In this process, which is quick."""
        result = CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)
        return Outcome(result.exit_code, result.stdout, result.stderr, self)

    def run(self, *arguments):
        return self.cli("run", *arguments)

    def validate(self, *arguments):
        """The diagnostics. Nothing may be called to find them."""
        calls = len(self.server.calls)
        found = json.loads(self.cli("validate", *arguments, "--format", "json").out)["diagnostics"]
        assert len(self.server.calls) == calls
        return found

    def refusal(self, *arguments):
        """What a run says as it refuses to start."""
        calls, outcome = len(self.server.calls), self.run(*arguments)
        assert (outcome.code, len(self.server.calls)) == (2, calls), outcome.out + outcome.err
        return outcome.err

    def spawn(self, *arguments, env=None, **options):
        """As a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(
            [COMMAND, *map(str, arguments)], cwd=self.root, env=os.environ | (env or {}), **pipes | options
        )

    def process(self, *arguments, **options):
        process = self.spawn(*arguments, **options)
        out, err = process.communicate(timeout=300)
        return Outcome(process.returncode, out, err, self)

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(
            ["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")
