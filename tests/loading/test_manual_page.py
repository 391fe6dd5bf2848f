from support.docs import follow


def test_the_page_on_prompts_runs_as_it_is_written(project):
    assert "styles[stepwise,warm]" in follow("docs/prompts.md", project)
