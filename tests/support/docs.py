"""Runs a page of the manual from top to bottom in a scratch git repository.

A block with `title="PATH"` is saved as that file. An `sh` block runs, and each command must succeed or, for a gate
that fails, exit with 1; `exit=N` after the language expects that code instead. A `python` block must run cleanly.
The providers `openai` and `local` are the loopback model server.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from support.project import REPOSITORY

BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall((REPOSITORY / page).read_text(encoding="utf-8"))


def plausible(call):
    """A value that fits the schema, or else Mars."""
    return _instance(call["response_format"]["json_schema"]["schema"]) if "response_format" in call else "Mars"


def _instance(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: _instance(each) for name, each in schema["properties"].items()}
    number = schema.get("maximum", 90)
    return {"number": number, "integer": number, "boolean": True, "array": []}.get(str(schema.get("type")), "Mars")


def follow(page, project, answer=plausible):
    """Returns all that the page's commands printed."""
    project.server.answer = answer
    project.commit()
    env = os.environ | {"OPENAI_BASE_URL": project.server.url, "OPENAI_API_KEY": "dummy"}
    env |= {f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    printed = []
    for language, info, text in blocks(page):
        expected = re.search(r"exit=(\d+)", info)
        if title := re.search(r'title="(.+?)"', info):
            project.write(title[1], text.encode())
        elif language in ("sh", "python"):
            lines = [line for line in text.replace("\\\n", " ").splitlines() if line.strip()]
            for command in (
                [["sh", "-c", line] for line in lines] if language == "sh" else [[sys.executable, "-c", text]]
            ):
                done = subprocess.run(command, cwd=project.root, env=env, capture_output=True, text=True, timeout=120)
                is_gate = language == "sh" and command[-1].startswith("promptjury ")
                allowed = [int(expected[1])] if expected else [0, 1] if is_gate else [0]
                output = done.stdout + done.stderr
                assert done.returncode in allowed and "Traceback" not in output, f"{command[-1]}\n{output}"
                printed.append(output)
    assert printed, f"{page} has no example to run"
    return "".join(printed)
