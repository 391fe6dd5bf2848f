import os

import pytest
from hypothesis import settings
from support.model_server import ModelServer
from support.project import Project

SERVICES = ("GITHUB_", "ACTIONS_", "AWS_", "AZURE_", "GOOGLE_", "CLOUDSDK_", "CLOUD_ML_", "ANTHROPIC_", "OPENAI_")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_outside_world(monkeypatch):
    """A developer's keys, or the CI that runs these tests, must not reach the code under test."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) or name.startswith(SERVICES):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def project(tmp_path, server, monkeypatch):
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    return Project(root, server)
