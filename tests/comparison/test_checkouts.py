"""The base's files are real, and checking them out leaves nothing behind."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.two_prompts import CASES, changes

HANGS_IN_THE_BASE = """
import os, subprocess, time
if "promptjury-base-" in os.getcwd():
    with open({marker!r} + ".tmp", "w") as file:
        print(os.getpid(), subprocess.Popen(["sleep", "600"]).pid, file=file)
    os.rename(file.name, {marker!r})
    time.sleep(600)
"""


def git_state(project):
    """Every file under .git, and what git says of the work tree."""
    status = project.git("--no-optional-locks", "status", "--porcelain")
    return status, {path: path.read_bytes() for path in (project.root / ".git").rglob("*") if path.is_file()}


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def add_submodule(project, tmp_path, folder, files):
    origin = tmp_path / "library"
    origin.mkdir()
    for name, text in files.items():
        (origin / name).write_text(text)
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "First"]):
        project.git("-C", origin, *command)
    project.git("init", "-q", "-b", "main")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", origin, folder)


def use_lfs(project, pattern):
    project.git("init", "-q", "-b", "main")
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", pattern)


def test_git_is_left_exactly_as_it_was(shop):
    shop.break_one_case()
    shop.project.write("staged.py", "")
    shop.project.git("add", "staged.py")
    os.utime(shop.project.root / "main.py", (1, 1))
    before = git_state(shop.project)
    assert shop.check().code == 1
    assert git_state(shop.project) == before


@pytest.mark.parametrize("kind", ["python", "http"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
def test_nothing_is_left_behind_when_the_run_is_stopped(shop, tmp_path, kind, stop):
    marker = tmp_path / "pids"
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    shop.entry(kind)
    shop.break_one_case(HANGS_IN_THE_BASE.format(marker=str(marker)))
    before = git_state(shop.project)
    with shop.project.spawn("run", "--baseline", "main", env={"TMPDIR": str(scratch)}) as process:
        assert eventually(marker.exists)
        process.send_signal(stop)
        process.communicate(timeout=60)
    assert eventually(lambda: all(map(has_ended, marker.read_text().split())))
    assert eventually(lambda: not list(scratch.iterdir()))
    assert git_state(shop.project) == before


def test_both_servers_are_stopped_after_a_run(shop, tmp_path):
    shop.entry("http")
    shop.break_one_case(f"import os\nprint(os.getpid(), file=open({str(tmp_path / 'pids')!r}, 'a'), flush=True)")
    shop.check()
    pids = (tmp_path / "pids").read_text().split()
    assert len(pids) == 2
    assert all(map(has_ended, pids))


def test_a_prompt_in_a_submodule_is_compared(model, tmp_path):
    project = model.project
    add_submodule(project, tmp_path, "prompts", {"ask.txt": "old {{q}}"})
    model.prompt("old", prompt={"file": "../prompts/ask.txt"})
    project.commit()
    assert model.check().code == 0

    model.wrong["new"] = {3}
    project.write("prompts/ask.txt", "new {{q}}")
    project.git("-C", "prompts", "commit", "-qam", "Second")
    assert changes(model.check()) == {"c3": "regressed"}


@pytest.mark.parametrize("committed", [True, False])
def test_code_in_a_submodule_is_the_bases(shop, tmp_path, committed):
    add_submodule(shop.project, tmp_path, "shop", {"logic.py": "def reply(n): return 'ok'"})
    shop.project.commit()
    shop.logic(wrong=[1])
    if committed:
        shop.project.git("-C", "shop", "commit", "-qam", "Second")
    assert changes(shop.check()) == {"c1": "regressed"}


def test_the_bases_commit_is_fetched_into_a_shallow_submodule(shop, tmp_path):
    project = shop.project
    add_submodule(project, tmp_path, "shop", {"logic.py": "def reply(n): return 'ok'"})
    project.commit()
    (tmp_path / "library/logic.py").write_text("def reply(n): return 'no' if n == 1 else 'ok'")
    project.git("-C", tmp_path / "library", "commit", "-qam", "Second")
    subprocess.run(["rm", "-rf", "shop", ".git/modules"], cwd=project.root, check=True)
    project.git("clone", "-q", "--depth=1", (tmp_path / "library").as_uri(), "shop")
    assert changes(shop.check()) == {"c1": "regressed"}


def test_a_prompt_and_a_dataset_in_lfs_have_their_content(model):
    project = model.project
    use_lfs(project, "evals/large*")
    project.write("evals/large.txt", "old {{q}}")
    project.write("evals/large.json", CASES)
    model.prompt("old", prompt={"file": "large.txt"}, cases=None, dataset="large.json")
    project.commit()
    assert project.git("show", "main:evals/large.txt").startswith("version https://git-lfs")

    model.wrong["new"] = {3}
    project.write("evals/large.txt", "new {{q}}")
    project.write("evals/large.json", CASES[:-1])
    outcome = model.check()
    assert changes(outcome) == {"c3": "regressed"}
    assert outcome.run["comparison"]["loosened"] == ["1 case removed (c11)"]


def test_the_bases_code_reads_its_own_lfs_content(shop):
    project = shop.project
    use_lfs(project, "*.bin")
    project.write("weights.bin", "ok")
    shop.entry("command", command=["cat", "weights.bin"])
    project.commit()
    project.write("weights.bin", "no")
    assert shop.check().run["comparison"]["regressed"] == 3

    subprocess.run(["rm", "-rf", ".git/lfs/objects"], cwd=project.root, check=True)
    outcome = shop.check()
    assert outcome.code == 3
    assert "`weights.bin` is in Git LFS" in outcome.run["reason"]


def test_lfs_content_that_a_fresh_clone_lacks_is_downloaded(shop, tmp_path, monkeypatch):
    project = shop.project
    use_lfs(project, "*.bin")
    project.write("weights.bin", "ok")
    shop.entry("command", command=["cat", "weights.bin"])
    base = project.commit()
    project.write("weights.bin", "no")
    project.commit()
    clone = tmp_path / "clone"
    project.git("clone", "-q", project.root.as_uri(), clone)
    project.git("-C", clone, "lfs", "install", "--local")
    project.git("-C", clone, "lfs", "pull")
    project.root = clone
    monkeypatch.chdir(clone)
    assert project.run("--baseline", base).run["comparison"]["regressed"] == 3


def test_a_generated_prompt_is_named(model):
    model.project.write(".gitignore", "built.txt")
    model.project.write("built.txt", "old {{q}}")
    model.prompt("old", prompt={"file": "../built.txt"})
    model.project.commit()
    outcome = model.check()
    assert outcome.code == 3
    assert "`built.txt` is not in git" in outcome.run["reason"]
    assert "`prompt.command`" in outcome.run["reason"]


def test_links_in_the_base_are_followed(model):
    project = model.project
    project.write("texts/v1/ask.txt", "old {{q}}")
    (project.root / "current").symlink_to("texts/v1")
    model.prompt("old", prompt={"file": "../current/ask.txt"})
    project.commit()
    model.wrong["new"] = {3}
    project.write("texts/v1/ask.txt", "new {{q}}")
    assert changes(model.check()) == {"c3": "regressed"}
