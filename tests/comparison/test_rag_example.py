"""examples/rag, through a pull request that changes nothing but code."""

from support.github_runner import PlainStep
from support.project import REPOSITORY

EXAMPLE = REPOSITORY / "examples/rag"
CHUNKER = "src/help_desk/chunking.py"


def example_files():
    paths = [EXAMPLE / name for name in (".gitignore", "promptjury.yaml", "pyproject.toml")]
    for pattern in ("src/help_desk/*.py", "handbook/*", "evals/*"):
        paths += EXAMPLE.glob(pattern)
    return {str(path.relative_to(EXAMPLE)): path.read_text() for path in paths}


def test_it_is_red_with_the_broken_cases_named_and_green_after_the_fix(github, make_venv, install_editable):
    def run_workflow():
        payload = github.pull_request()
        workspace = github.checkout()
        install_editable(workspace, make_venv(workspace / ".venv"))
        return github.run(workspace, "pull_request", payload, machine=PlainStep())

    files = example_files()
    github.push("main", files)
    github.push("change", {CHUNKER: files[CHUNKER].replace("PASSAGE = 2", "PASSAGE = 1")})
    red = run_workflow()
    assert red.exit_code == 1
    assert red.outputs["regressed"] == "3"
    (comment,) = github.comments
    assert all(case in comment["body"] for case in ("damaged", "reset-time", "warranty"))
    assert "SENTENCES_PER_PASSAGE" in comment["body"]

    github.push("change", {CHUNKER: files[CHUNKER].replace("PASSAGE = 2", "PASSAGE = 3")})
    green = run_workflow()
    assert green.exit_code == 0
    assert green.outputs["regressed"] == "0"
    (comment,) = github.comments
    assert "promptjury: passed" in comment["body"]
