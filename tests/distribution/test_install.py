"""Each way to install gives a program that works away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.github_server import git

ROOT = Path(__file__).parents[2]
REPORTS = {"index.html", "results.json", "junit.xml", "summary.md", "console.txt", "annotations.txt"}


def sh(*command, cwd):
    env = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "ARGS", "PYTHONPATH")}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What a clone would hold if the work tree were committed now."""
    folder = tmp_path_factory.mktemp("clone")
    for name in git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "All")
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """The run-time dependencies alone, so that one that only the tests declare is missed."""
    folder = tmp_path_factory.mktemp("venv")
    sh(sys.executable, "-m", "venv", folder, cwd=folder)
    sh(folder / "bin/pip", "install", "--no-compile", "-r", ROOT / "requirements/runtime.txt", cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_a_suite_and_has_every_template(way, clone, venv, tmp_path):
    pip, source = venv / "bin/pip", f"git+{clone.as_uri()}"
    if way == "wheel":
        sh(pip, "wheel", "--no-deps", "--no-build-isolation", clone, cwd=tmp_path)
        (source,) = tmp_path.glob("*.whl")
    sh(pip, "install", "--force-reinstall", "--no-deps", "--no-compile", source, cwd=tmp_path)
    sh(pip, "check", cwd=tmp_path)

    project = shutil.copytree(clone / "examples/support", tmp_path / "support")
    sh(venv / "bin/promptjury", "run", cwd=project)

    assert {file.name for file in (project / "promptjury-report").iterdir()} >= REPORTS
    (package,) = venv.glob("lib/*/site-packages/promptjury")
    assert [name for name in git(clone, "ls-files", "templates").splitlines() if not (package / name).is_file()] == []


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make_demo_sets_itself_up_and_says_where_the_report_is(clone):
    said = sh("make", "demo", f"PYTHON={sys.executable}", "ARGS=--format markdown", cwd=clone)
    assert "promptjury: passed" in said
    assert Path(re.search(r"Accepted: (.*)", said)[1]).is_file()
    assert Path(re.search(r"Refused: +(.*)", said)[1]).is_file()
    assert git(clone, "status", "--porcelain") == ""


@pytest.mark.parametrize("name", ["runtime.txt", "test.txt"])
def test_requirements_are_pinned_by_hash_and_name_no_place(name):
    text = re.sub(r"(?m)^ *#.*\n", "", (ROOT / "requirements" / name).read_text()).replace("\\\n", "")
    pinned = re.compile(r"[\w.-]+==[\w.]+( ;[^/]+?)?( +--hash=sha256:\w{64})+")
    assert [line for line in text.splitlines() if not pinned.fullmatch(line)] == []
