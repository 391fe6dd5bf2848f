import pytest


@pytest.fixture
def empty(project, monkeypatch):
    """A folder with no project in it, and an `openai` that gets the starter suite right."""
    teams = {"charged": "billing", "parcel": "shipping", "log in": "account"}
    (project.root / "promptjury.yaml").unlink()
    monkeypatch.setenv("OPENAI_BASE_URL", project.server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    project.server.answer = lambda call: next(team for word, team in teams.items() if word in call.last)
    return project
