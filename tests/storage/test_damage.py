"""A damaged or unwritable history gives a clear error or does no harm, and no stale verdict survives."""

import os
import subprocess

import pytest
from support.project import COMMAND


@pytest.fixture
def batch(project):
    project.suite()
    project.run()
    (folder,) = (project.root / ".promptjury/runs").iterdir()
    return folder


@pytest.mark.parametrize("content", [b"{oops\n", b'{"position": 0}\n', b"\xff\xfe\n"])
@pytest.mark.parametrize("file", ["1/results.jsonl", "1/run.json", "1/snapshot.json", "notices.json", "options.json"])
def test_a_damaged_file_is_named(project, batch, file, content):
    (batch / file).write_bytes(content)
    outcome = project.cli("retry", "latest", "a")
    assert outcome.code == 2
    assert file in outcome.err


@pytest.mark.parametrize("file", ["1/results.jsonl", "1/run.json", "notices.json"])
def test_a_damaged_run_does_not_stop_a_new_one(project, batch, file):
    (batch / file).write_bytes(b"{oops\n")
    assert project.run().code == 0


def test_a_stray_file_in_the_history_is_ignored(project, batch):
    project.write(".promptjury/runs/desktop.ini", "[.ShellClassInfo]")
    assert project.run().code == 0
    assert project.cli("show", "latest").code == 0


@pytest.mark.parametrize("flags", [["--samples", "x"], ["--no-such-flag"]])
def test_a_flag_that_the_parser_rejects_leaves_no_stale_verdict(project, batch, flags):
    project.run("--out", "elsewhere")
    assert project.run(*flags).code == 2
    assert not (project.root / "promptjury-report/results.json").exists()
    assert (project.root / "elsewhere/results.json").exists()
    project.run(*flags, "--out", "elsewhere")
    assert not (project.root / "elsewhere/results.json").exists()


def test_a_read_only_checkout_runs_with_its_reports_elsewhere(project, tmp_path):
    project.suite()
    project.root.chmod(0o555)
    command = [COMMAND, "run", "--out", tmp_path / "out"]
    if os.geteuid() == 0:  # permissions bind root only once it gives up the right to override them
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    project.root.chmod(0o755)
    assert done.returncode == 0, done.stderr
    assert "not kept in the history" in done.stdout


def test_a_crash_is_no_failed_gate_and_shows_no_traceback(project):
    plugin = "import promptjury\n@promptjury.reporter('x', file='x.txt')\ndef x(report):\n    raise KeyError('boom')\n"
    project.write("plugin.py", plugin)
    project.configure(plugins=["plugin.py"])
    project.suite()
    outcome = project.process("run")
    assert outcome.code == 3
    assert "boom" in outcome.err
    assert "Traceback" not in outcome.err
