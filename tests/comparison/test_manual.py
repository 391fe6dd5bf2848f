"""The examples of docs/baselines.md and docs/applications.md."""

from support.docs import follow


def test_the_baselines_page_catches_its_change(project):
    assert "1 case regressed against HEAD: long" in follow("docs/baselines.md", project)


def test_the_applications_page_passes_with_each_target(project):
    assert follow("docs/applications.md", project).count("1 of 1 passed,") == 3
