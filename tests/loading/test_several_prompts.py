"""One manifest that compares several prompts, or one model under several settings."""

PROMPTS = [{"label": "plain", "template": "{{q}}"}, {"label": "loud", "template": "{{q | upper}}!"}]


def runs(outcome):
    return {(run["suite"], run["model"]): run["status"] for run in outcome.report["runs"]}


def test_each_prompt_of_a_list_is_a_run_of_the_same_cases(project):
    project.suite(prompt=PROMPTS)
    assert runs(project.run()) == {("s[plain]", "local/m"): "passed", ("s[loud]", "local/m"): "failed"}


def test_each_model_of_a_list_may_have_its_own_parameters(project):
    models = ["local/a", {"model": "local/b", "parameters": {"seed": 2}}, {"model": "local/b", "label": "again"}]
    project.suite(prompt={"template": "{{q}}", "model": models, "parameters": {"seed": 1, "top_p": 0.5}})
    assert {name for name, _ in runs(project.run())} == {"s[local/a]", "s[local/b]", "s[again]"}
    received = sorted((call["model"], call["seed"], call["top_p"]) for call in project.server.calls)
    assert received == [("a", 1, 0.5), ("b", 1, 0.5), ("b", 2, 0.5)]


def test_a_list_of_plain_models_keeps_the_suites_name(project):
    project.suite(prompt={"template": "{{q}}", "model": ["local/a", "local/b"]})
    assert set(runs(project.run())) == {("s", "local/a"), ("s", "local/b")}


def test_a_model_chosen_on_the_command_line_keeps_its_parameters(project):
    models = ["local/a", {"model": "local/b", "parameters": {"seed": 2}}]
    project.suite(prompt={"template": "{{q}}", "model": models})
    project.run("--model", "local/b")
    assert [(call["model"], call["seed"]) for call in project.server.calls] == [("b", 2)]


def test_the_labels_of_a_prompt_and_of_a_model_are_joined(project):
    project.suite(prompt=[PROMPTS[0] | {"model": [{"model": "local/m", "label": "cold"}]}, PROMPTS[1]])
    assert {name for name, _ in runs(project.run())} == {"s[plain,cold]", "s[loud]"}


def test_a_table_has_the_columns_that_any_of_the_prompts_reads(project):
    project.write("evals/rows.csv", "First Name,Last Name\nok,ok too")
    prompts = [{"label": "a", "template": "{{first_name}}"}, {"label": "b", "template": "{{last_name}}"}]
    project.suite(prompt=prompts, dataset="rows.csv")
    assert project.run().code == 0


def test_each_prompt_is_compared_with_the_one_of_its_label(project):
    project.suite(prompt=[{"label": "a", "template": "no"}, {"label": "b", "template": "ok"}])
    project.commit()
    project.suite(prompt=[{"label": "b", "template": "no more"}, {"label": "a", "template": "no"}])
    report = project.run("--baseline", "HEAD").report
    changes = {run["suite"]: run["results"][0]["change"] for run in report["runs"]}
    assert changes == {"s[b]": "regressed", "s[a]": "unchanged"}
