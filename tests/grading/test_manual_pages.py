import pytest
from support.docs import follow


@pytest.mark.parametrize("page", ["scores", "judges", "plugins"])
def test_the_examples_run(project, page):
    assert "passed" in follow(f"docs/{page}.md", project)
