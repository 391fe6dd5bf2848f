"""GitHub's runner, as far as a step can tell: its variables, its files and its reading of the log."""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import yaml

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text(encoding="utf-8"))
BIN = Path(sys.executable).parent
REPOSITORY = "acme/app"
TOKEN = "workflow-token-canary"


def commands(log):
    """The workflow commands that the runner would obey."""
    paused = None
    for line in re.split(r"\r\n?|\n", log):
        modern, legacy = re.fullmatch(r"::(\S*?)(?: (.*?))?::(.*)", line.lstrip()), re.search(r"##\[(.*?)()](.*)", line)
        if not (match := modern or legacy):
            continue
        name, properties, message = match.groups(default="")
        if paused:
            paused = None if name == paused else paused
        elif name == "stop-commands":
            paused = message
        else:
            pairs = (pair.split("=", 1) for pair in properties.split(",") if pair)
            yield {"level": name, "message": unquote(message), **{key: unquote(value) for key, value in pairs}}


def annotations(log, level=None):
    return [found for found in commands(log) if level in (None, found["level"])]


@dataclass
class Step:
    exit_code: int
    log: str
    outputs: dict
    summary: str

    def messages(self, level):
        return "\n".join(found["message"] for found in annotations(self.log, level))


class Host:
    """Runs the action's entry point, with no container."""

    def start(self, workspace, files, env):
        return popen([BIN / "promptjury-action"], cwd=workspace, env=env | _host_variables(workspace, files))


class PlainStep:
    """A `run:` step of `promptjury github`. It has no inputs, and gets the token as its workflow would pass it."""

    def __init__(self, *arguments, folder=".", token=TOKEN):
        self.arguments = arguments
        self.folder = folder
        self.token = token

    def start(self, workspace, files, env):
        env = {name: value for name, value in env.items() if not name.startswith("INPUT_")}
        env |= _host_variables(workspace, files) | {"GITHUB_ACTION": "__run", "GITHUB_TOKEN": self.token}
        return popen([BIN / "promptjury", "github", *self.arguments], cwd=workspace / self.folder, env=env)


def _host_variables(workspace, files):
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(files),
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_EVENT_PATH": str(files / "event.json"),
        "GITHUB_OUTPUT": str(files / "output"),
        "GITHUB_STEP_SUMMARY": str(files / "summary"),
    }


def read_outputs(text):
    """Each entry is NAME<<DELIMITER, the lines of the value, and the delimiter."""
    entry = re.compile(r"(?s)([\w-]+)<<(\w+)\n(.*?)\n\2\n")
    assert entry.sub("", text) == ""
    return {name: value for name, _, value in entry.findall(text)}


def popen(command, **options):
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)


def run_step(
    workspace, event="push", payload=None, *, inputs=None, env=None, machine=None, meanwhile=None, crashes=False
):
    contexts = {"${{ github.token }}": TOKEN, "${{ toJSON(matrix) }}": "null"}
    defaults = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
    given = {name: contexts.get(default, default) for name, default in defaults.items()} | (inputs or {})
    assert given.keys() == defaults.keys()
    variables = {f"INPUT_{name.upper()}": value for name, value in given.items()} | {
        "CI": "true",
        "GITHUB_ACTION": "__acme_promptjury",
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTOR": "author",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_JOB": "prompts",
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_RUN_ID": "4242",
        "GITHUB_WORKFLOW_REF": f"{REPOSITORY}/.github/workflows/promptjury.yml@refs/pull/7/merge",
    }
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder)
        for name, text in {"event.json": json.dumps(payload or {}), "output": "", "summary": ""}.items():
            (files / name).write_text(text)
        with (machine or Host()).start(workspace, files, variables | (env or {})) as process:
            try:
                if meanwhile:
                    meanwhile(process)
                log = process.communicate(timeout=180)[0].decode()
            finally:
                process.kill()
        outputs = read_outputs((files / "output").read_text(encoding="utf-8"))
        assert outputs.keys() <= ACTION["outputs"].keys()
        assert ("Traceback" in log) == crashes, log
        assert TOKEN not in log
        return Step(process.returncode, log, outputs, (files / "summary").read_text(encoding="utf-8"))
