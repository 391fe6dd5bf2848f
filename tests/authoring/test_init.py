"""The project and the workflow that `promptjury init` writes."""

import json
import re

import jsonschema
import pytest
import yaml

WORKFLOW = ".github/workflows/promptjury.yml"
COMMIT = "0123456789abcdef0123456789abcdef01234567"


def workflow(project):
    return yaml.safe_load(project.read(WORKFLOW))


def steps(project):
    return workflow(project)["jobs"]["prompts"]["steps"]


def our_step(project):
    (step,) = [step for step in steps(project) if not step.get("uses", "actions/").startswith("actions/")]
    return step


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    """Puts the record that pip keeps of a direct install ahead of the real one."""

    def install(record):
        folder = tmp_path / "site/promptjury-0.0.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text("Name: promptjury\nVersion: 0.0\n")
        if record:
            (folder / "direct_url.json").write_text(json.dumps(record))
        monkeypatch.syspath_prepend(folder.parent)

    return install


def test_it_writes_a_gate_that_can_pass_and_fail(empty):
    assert empty.cli("init").code == 0
    assert empty.run().code == 0
    empty.server.answer = lambda call: "billing"
    assert empty.run("--cache", "off").code == 1


def test_it_overwrites_nothing(empty):
    empty.write("evals/triage.eval.yaml", "mine")
    assert "kept  evals/triage.eval.yaml" in empty.cli("init").out
    assert empty.read("evals/triage.eval.yaml") == "mine"


def test_the_starter_files_point_editors_at_schemas_that_accept_them(empty):
    empty.cli("init")
    for file in (empty.root / "promptjury.yaml", empty.root / "evals/triage.eval.yaml"):
        text = file.read_text()
        schema = file.parent / re.search(r"\$schema=(\S+)", text)[1]
        jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))


def test_in_a_folder_it_points_the_workflow_there(empty):
    empty.commit()
    empty.cli("init", "services/bot")
    assert our_step(empty)["with"] == {"working-directory": "services/bot"}
    paths = [step["with"]["path"] for step in steps(empty) if "path" in step.get("with", {})]
    assert paths == ["services/bot/.promptjury", "services/bot/.promptjury", "services/bot/promptjury-report"]


def test_the_workflow_keeps_its_cache_and_report_when_the_gate_is_red(empty):
    empty.cli("init")
    by_action = {step["uses"].partition("@")[0]: step for step in steps(empty)}
    assert workflow(empty)["permissions"] == {"contents": "read"}
    assert workflow(empty)["jobs"]["prompts"]["permissions"] == {"contents": "read", "pull-requests": "write"}
    assert by_action["actions/cache/save"]["if"] == "always()"
    assert by_action["actions/upload-artifact"]["if"] == "always()"


def test_the_action_that_is_named_is_used(empty):
    outcome = empty.cli("init", "--action", "acme/tools@v1.2")
    assert our_step(empty)["uses"] == "acme/tools@v1.2"
    assert "<owner>" not in outcome.out


@pytest.mark.parametrize("action", ["acme/tools", "tools@v1", "https://github.com/acme/tools@v1", "a/b@v1\nrun: x"])
def test_a_name_that_is_no_action_writes_nothing(empty, action):
    outcome = empty.cli("init", "--action", action)
    assert outcome.code == 2
    assert "OWNER/REPO@REF" in outcome.err
    assert list(empty.root.iterdir()) == []


@pytest.mark.parametrize(
    "url",
    ["https://github.com/acme/jury", "https://user:token@github.com/acme/jury.git", "ssh://git@github.com/acme/jury"],
)
def test_by_default_the_action_is_the_commit_that_was_installed(empty, installed_from, url):
    installed_from({"url": url, "vcs_info": {"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"}})
    empty.cli("init")
    assert our_step(empty)["uses"] == f"acme/jury@{COMMIT}"


@pytest.mark.parametrize("is_pushed", [True, False])
def test_a_clone_that_was_installed_is_the_action_once_its_commit_is_pushed(empty, installed_from, is_pushed):
    commit = empty.commit()
    empty.git("remote", "add", "origin", "git@github.com:acme/jury.git")
    if is_pushed:
        empty.git("update-ref", "refs/remotes/origin/main", commit)
    installed_from({"url": empty.root.as_uri(), "dir_info": {}})
    empty.cli("init")
    assert our_step(empty)["uses"] == (f"acme/jury@{commit}" if is_pushed else "<owner>/promptjury@<commit>")


@pytest.mark.parametrize(
    "record",
    [
        None,
        {"url": "https://gitlab.example/acme/jury", "vcs_info": {"vcs": "git", "commit_id": COMMIT}},
        {"url": "file:///nowhere/promptjury.whl", "archive_info": {}},
    ],
)
def test_otherwise_the_workflow_names_no_account_and_says_what_to_do(empty, installed_from, record):
    installed_from(record)
    outcome = empty.cli("init")
    assert our_step(empty)["uses"] == "<owner>/promptjury@<commit>"
    assert "replace <owner>/promptjury@<commit>" in outcome.out
    assert "names no action yet" in empty.read(WORKFLOW)


@pytest.mark.parametrize(
    ("model", "variables"),
    [
        ("openai/gpt-5.4-mini", {"OPENAI_API_KEY"}),
        ("anthropic/claude-haiku-5-5", {"ANTHROPIC_API_KEY"}),
        ("azure/mine", {"AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"}),
        ("bedrock/amazon.nova-pro-v1:0", {"AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION"}),
    ],
)
def test_the_workflow_passes_every_variable_that_the_provider_needs(empty, model, variables):
    outcome = empty.cli("init", "--model", model)
    assert our_step(empty)["env"] == {name: f"${{{{ secrets.{name} }}}}" for name in variables}
    assert [name for name in variables if name not in outcome.out] == []


@pytest.mark.parametrize("provider", ["azure", "bedrock", "google", "groq", "mistral", "openrouter", "vertex"])
def test_those_variables_are_enough(empty, monkeypatch, provider):
    empty.cli("init", "--model", f"{provider}/m")
    assert "provider_setup" in [found["code"] for found in empty.validate()]
    for name in our_step(empty)["env"]:
        monkeypatch.setenv(name, empty.server.url if "ENDPOINT" in name else "some-value")
    assert empty.validate() == []


def test_ollama_is_a_service_that_is_given_the_model(empty):
    empty.cli("init", "--model", "ollama/qwen3:0.6b")
    assert list(workflow(empty)["jobs"]["prompts"]["services"]) == ["ollama"]
    assert steps(empty)[0]["env"]["MODEL"] == "qwen3:0.6b"
    assert our_step(empty)["env"] == {"OLLAMA_HOST": "http://ollama:11434"}


def test_a_server_on_this_machine_is_pointed_out(project):
    assert "`services`" in project.cli("init", "--model", "local/m").out
    assert "env" not in our_step(project)


def pushes(project):
    return workflow(project)[True]["push"]["branches"]  # YAML 1.1 reads `on` as true


def test_the_workflow_runs_on_the_remotes_default_branch(empty):
    empty.git("update-ref", "refs/remotes/origin/develop", empty.commit())
    empty.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    empty.cli("init")
    assert pushes(empty) == ["develop"]


def test_with_no_remote_a_usual_branch_goes_before_the_current_one(empty):
    empty.commit()
    empty.git("branch", "--move", "master")
    empty.git("switch", "--create", "add-evals")
    empty.cli("init")
    assert pushes(empty) == ["master"]


def test_a_new_repository_has_only_its_current_branch(empty):
    empty.git("init", "--initial-branch=1.0")
    empty.cli("init")
    assert pushes(empty) == ["1.0"]


@pytest.mark.parametrize(
    ("remote", "version"),
    [
        ("https://git.acme.example/acme/app.git", "v3"),
        ("git@git.acme.example:acme/app.git", "v3"),
        ("git@github.com:acme/app.git", "v7"),
        ("github-work:acme/app.git", "v7"),
        ("https://acme.ghe.com/acme/app", "v7"),
    ],
)
def test_an_enterprise_server_gets_the_upload_action_that_runs_there(empty, remote, version):
    empty.commit()
    empty.git("remote", "add", "origin", remote)
    empty.cli("init")
    upload = steps(empty)[-1]
    assert upload["uses"] == f"actions/upload-artifact@{version}"
    assert ("overwrite" in upload["with"]) == (version == "v7")
