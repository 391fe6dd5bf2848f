"""A change that makes the gate easier to pass is always said to do so."""

import pytest
from support.two_prompts import CASES

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "required": ["a", "b"]}
CASE = {"id": "a", "q": "ok", "want": "ok", "metadata": {"priority": "high", "author": "x"}}
OTHER_CASE = CASE | {"id": "b", "q": "ok too"}
KEYS = {"cases": [CASE, OTHER_CASE], "assertions": [{"type": "contains", "value": "{{want}}"}]}
KNOWN = {"id": "a", "reason": "Not written yet"}


def prompt(**keys):
    return {"prompt": {"template": "{{q}}", **keys}}


def regression(**keys):
    return {"verdict": {"regression": keys}}


def edited(**fields):
    return {"cases": [CASE | fields, OTHER_CASE]}


def judged(text):
    judge = {"alias": "j", "prompt": {"template": text}}
    return {"judges": [judge], "assertions": [{"kind": "expression", "expression": "has(judge.j)"}]}


def judged_by(model):
    judges = [{"alias": alias, "prompt": {"template": "Grade", "model": "local/strict"}} for alias in ("j", "k")]
    judges[0]["prompt"]["model"] = model
    return {"judges": judges, "assertions": [{"kind": "expression", "expression": "has(judge.j) && has(judge.k)"}]}


def tool(returns, **keys):
    return prompt(tools=[{"name": "look_up", "parameters": {"type": "object"}, "returns": returns}], **keys)


def calibrated(minimum):
    assertions = [{"type": "contains", "value": "ok", "label": "fine"}]
    return {"assertions": assertions, "calibration": {"assertion": "fine", "label": "id == 'a'", "minimum": minimum}}


def by_priority():
    return {
        "policy": {"rules": [{"id": "p", "type": "metadata_pass_rate", "metadata": {"priority": "high"}, "minimum": 1}]}
    }


def reading_vars(word):
    return prompt(vars={"word": word}) | {"assertions": [{"type": "contains", "value": "{{word}}"}]}


def reading_an_input(expression):
    check = {"kind": "expression", "expression": "output.contains(input.prompt.word)"}
    return prompt(template="{{word}}", inputs={"word": expression}) | {"assertions": [check]}


def with_a_goal(goal):
    return prompt(vars={"goal": goal}) | {"conversation": {"user": {"goal": "{{goal}}", "max_turns": 1}}}


def scored_by_label(strict, lenient):
    assertions = [
        {"type": "contains", "value": "ok", "label": strict},
        {"type": "regex", "value": ".", "label": lenient},
    ]
    rule = {"id": "r", "type": "evaluator_score", "metric": "gated", "minimum": 90}
    return {"assertions": assertions, "policy": {"rules": [rule]}}


def with_column(**fields):
    return {"cases": [CASE | fields, OTHER_CASE | fields]}


def loosened(project, *flags):
    outcome = project.run("--baseline", "HEAD", *flags)
    assert outcome.code != 2, outcome.err
    return outcome.report["runs"][0]["comparison"]["loosened"]


LOW = {"priority": "low", "author": "x"}
CRITICAL = regression(critical="metadata.priority == 'high'")
EXCUSABLE = {"assertions": [{"kind": "expression", "expression": "has(case.excused) || output == 'ok'"}]}
READS_METADATA = prompt(template="{{q}} {{metadata.priority}}")
HINTED = prompt(template="{{q}} {{hint | default('')}}")
LOOSER = {
    "what the assertions read was edited in 2 cases": (reading_vars("ok"), reading_vars("ok") | with_column(word="o")),
    "what the assertions read was edited in 1 case": (EXCUSABLE, EXCUSABLE | edited(excused=True)),
    "the input was edited in 2 cases": (HINTED, HINTED | with_column(hint="Say ok")),
    "`inputs` that the assertions read were edited (word)": (reading_an_input("case.q"), reading_an_input("''")),
    "`vars` that the conversation reads were edited (goal)": (with_a_goal("Be rude"), with_a_goal("Be kind")),
    "the label gated now stands for another": (scored_by_label("gated", "other"), scored_by_label("other", "gated")),
    "the input was edited in 1 case": (READS_METADATA, READS_METADATA | edited(metadata=LOW)),
    "a regression no longer fails": ({}, {"verdict": {"passing_threshold": 1, "regression": "off"}}),
    "fell from 3 to 1": ({"sampling": {"samples": 3}}, {}),
    "under the reducer any": ({}, {"sampling": {"samples": 3, "reducer": "any"}}),
    "of which one must pass": tuple({"sampling": {"samples": n, "reducer": "any"}} for n in (2, 5)),
    "no local/n": (prompt(model=["local/m", "local/n"]), {}),
    "what the assertions read was edited in 1 case (a)": ({}, edited(want="o")),
    "the input was edited in 1 case (a)": ({}, edited(q="Say ok")),
    "the prompt of the judge j was changed": (judged("Be strict"), judged("Be kind")),
    "the model of the judge j was changed": (judged_by("local/strict"), judged_by("local/kind")),
    "the output schema no longer": (prompt(output_schema=SCHEMA), prompt(output_schema=SCHEMA | {"required": ["a"]})),
    "`vars` that the assertions read were edited (word)": (reading_vars("ok"), reading_vars("o")),
    "metadata that the gate reads was edited in 1 case (a)": (by_priority(), by_priority() | edited(metadata=LOW)),
    "1 case no longer critical (a)": (CRITICAL, CRITICAL | edited(metadata=LOW)),
    "not every case is critical": (regression(critical=True), regression(mode="fail")),
    "no longer compared by priority": (regression(slices=["priority"]), regression(mode="fail")),
    "`max_score_drop` rose from 5 to 50": ({}, regression(max_score_drop=50)),
    "`max_cost_increase` was removed": (regression(max_cost_increase=0.1), regression(mode="fail")),
    "`max_calls`": ({}, regression(max_calls=2)),
    "`prefer` was removed": (regression(prefer={"rubric": "Which is better?"}), regression(mode="fail")),
    "1 known failure added (a)": ({}, {"known_failures": [KNOWN]}),
    "allowed for longer (a)": ({"known_failures": [KNOWN | {"until": "2100-01-01"}]}, {"known_failures": [KNOWN]}),
    "1 case took the id of a known failure (b)": (
        {"known_failures": [KNOWN]},
        {"known_failures": [KNOWN], "cases": [CASE | {"id": "b"}, OTHER_CASE | {"id": "a"}]},
    ),
    "`transform` was added": ({}, {"transform": "'ok'"}),
    "`calibration` was changed": (calibrated(0.9), calibrated(0.1)),
    "the answers of 1 tool were changed (look_up)": (tool("late"), tool("ok")),
    "`max_steps` rose from 8 to 20": (tool("ok"), tool("ok", max_steps=20)),
    "`conversation` was changed": tuple({"conversation": {"turns": turns}} for turns in ("['a', 'ok']", "['ok']")),
}
NO_LOOSER = {
    "a new case": ({}, {"cases": [*KEYS["cases"], CASE | {"id": "c", "q": "ok three"}]}),
    "a new id": ({}, edited(id="renamed")),
    "a new assertion": ({}, {"assertions": [*KEYS["assertions"], {"type": "not_contains", "value": "x"}]}),
    "a column that nothing reads": ({}, with_column(type="greeting")),
    "a var that moves into a column": (reading_vars("ok"), reading_vars("ok") | prompt() | with_column(word="ok")),
    "a column that moves into vars": (reading_vars("ok") | prompt() | with_column(word="ok"), reading_vars("ok")),
    "a template that is mended": (prompt(template="{{q"), with_column(hint="x")),
    "a description": ({}, {"description": "Greets"}),
    "metadata that nothing reads": ({}, edited(metadata={"priority": "high", "author": "y"})),
    "vars of the prompt alone": (prompt(vars={"tone": "a"}), prompt(vars={"tone": "b"})),
    "a stricter schema": (prompt(output_schema=SCHEMA), prompt(output_schema=SCHEMA | {"maxProperties": 2})),
    "a known failure removed": ({"known_failures": [KNOWN]}, {}),
    "stricter rules": (
        {},
        {"verdict": {"passing_threshold": 1, "regression": {"critical": True, "max_score_drop": 1}}},
    ),
}


@pytest.mark.parametrize("said", LOOSER)
def test_a_looser_suite_is_pointed_out(project, said):
    before, after = LOOSER[said]
    project.suite(**KEYS | before)
    project.commit()
    project.suite(**KEYS | after)
    assert said in "; ".join(loosened(project))


@pytest.mark.parametrize("change", NO_LOOSER)
def test_a_suite_that_is_no_looser_gets_no_such_line(project, change):
    before, after = NO_LOOSER[change]
    project.suite(**KEYS | before)
    project.commit()
    project.suite(**KEYS | after)
    assert loosened(project) == []


def test_selecting_cases_loosens_nothing(project):
    project.suite(**KEYS | CRITICAL)
    project.commit()
    assert loosened(project, "--case", "a") == []


def test_each_looser_check_gets_a_line(model):
    checks = [{"type": "contains", "value": "ok"}, {"type": "not_contains", "value": "x", "label": "polite"}]
    rules = [
        {"id": "most", "type": "overall_pass_rate", "minimum": 0.9},
        {"id": "quick", "type": "average_latency_ms", "maximum": 9e4},
    ]
    model.prompt("old", verdict={"passing_threshold": 0.9}, assertions=checks, policy={"rules": rules})
    model.project.commit()
    policy = {"rules": [rules[0] | {"minimum": 0.8}]}
    model.prompt("old", verdict={"passing_threshold": 0.5}, cases=CASES[:10], policy=policy)
    assert model.check().run["comparison"]["loosened"] == [
        "the passing threshold fell from 0.9 to 0.5",
        "the minimum of the rule most fell from 0.9 to 0.8",
        "the rule quick was removed, or measures something else",
        "1 assertion of the suite removed or changed (polite)",
        "2 cases removed (c10, c11)",
    ]


@pytest.mark.parametrize("file", ["checks.py", "loosening_rules.py"])
def test_an_edit_to_a_plugin_or_to_what_it_imports_is_pointed_out(project, file):
    project.write("checks.py", "from loosening_rules import WORD\n")
    project.write("loosening_rules.py", "WORD = 'ok'\n")
    project.configure(plugins=["checks.py"])
    project.suite()
    project.commit()
    project.write(file, project.read(file) + "WORD = ''\n")
    assert loosened(project) == [f"code that grades was changed ({file})"]


def test_an_edit_to_the_script_of_a_command_assertion_is_pointed_out(project):
    project.write("check.sh", """echo '{"passed": false}'""")
    project.suite(assertions=[{"type": "command", "command": ["sh", "check.sh"]}])
    project.commit()
    project.write("check.sh", """echo '{"passed": true}'""")
    assert loosened(project) == ["code that grades was changed (check.sh)"]


def test_another_deployment_for_the_judge_is_pointed_out(project):
    def configure(path):
        project.configure(providers={"grader": {"type": "openai-compatible", "base_url": project.server.url + path}})

    configure("")
    project.suite(assertions=[{"type": "rubric_judge", "rubric": "Is it kind?", "provider_id": "grader/j"}])
    project.commit()
    configure("/lenient")
    assert loosened(project) == ["the entry of the provider grader, which judges, was changed"]


def test_a_new_recording_in_place_of_the_model_is_pointed_out(project):
    project.suite()
    project.commit()
    project.run("--record", "replies.jsonl")
    project.configure(replay="replies.jsonl")
    assert loosened(project) == ["a recording now answers in place of the models"]


def test_a_prompt_that_is_no_longer_tested_is_pointed_out(project):
    prompts = [{"label": label, "template": label + " {{q}}"} for label in ("short", "long")]
    project.suite(prompt=prompts)
    project.commit()
    project.suite(prompt=prompts[:1])
    assert loosened(project) == ["fewer prompts are tested (no long)"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"baseline": "twin"}, "the application app is now compared with twin, and not with the baseline's code"),
        ({"sources": ["main.py"]}, "fewer files count as the `sources` of app"),
        ({"link": ["ignored-build"]}, "the baseline of app now shares files with this change (ignored-build)"),
    ],
)
def test_a_change_to_what_an_application_is_compared_with_is_pointed_out(shop, keys, said):
    shop.break_one_case()
    entry = {"type": "python", "function": "main:answer"}
    shop.project.configure(providers={"app": entry | keys, "twin": entry})
    assert loosened(shop.project) == [said]


def test_removing_the_baseline_of_a_server_is_pointed_out(shop):
    entry = {"type": "http", "url": shop.project.server.url, "body": {"messages": [{"content": "ok"}], "model": "m"}}
    shop.project.configure(providers={"app": entry | {"baseline": "old"}, "old": entry})
    shop.project.commit()
    shop.project.configure(providers={"app": entry})
    assert loosened(shop.project) == ["the application app is no longer compared"]


@pytest.mark.parametrize("new_path", ["archive/s.eval.yaml", "evals/s.eval.yaml.disabled", "evals/.old/s.eval.yaml"])
def test_a_suite_that_is_put_away_counts_as_removed(project, new_path):
    project.suite()
    project.suite("kept", cases=[{"id": "b", "q": "ok too"}])
    project.commit()
    (project.root / new_path).parent.mkdir(exist_ok=True)
    project.git("mv", "evals/s.eval.yaml", new_path)
    assert "1 suite removed (s)" in project.run("--baseline", "HEAD").out


def test_a_suite_that_is_deleted_outside_evals_counts_as_removed(project):
    project.write("checks/a.eval.yaml", project.suite().read_text())
    project.write("checks/b.eval.yaml", project.suite(cases=[{"q": "ok too"}]).read_text())
    project.commit()
    (project.root / "checks/b.eval.yaml").unlink()
    assert "1 suite removed (b)" in project.run("checks", "--baseline", "HEAD").out


def test_a_project_that_is_deleted_beside_this_one_counts_as_removed(project):
    project.suite()
    config = project.write("billing/promptjury.yaml", "workspace: billing")
    project.commit()
    config.unlink()
    assert "1 project removed (billing)" in project.run("--baseline", "HEAD").out


def test_a_project_that_lost_its_suites_counts_as_removed(project):
    project.write("billing/evals/b.eval.yaml", project.suite().read_text())
    project.write("billing/promptjury.yaml", project.read("promptjury.yaml"))
    project.commit()
    project.git("mv", "billing/evals", "billing/archive")
    outcome = project.run(".", "--baseline", "HEAD")
    assert "1 project removed (billing)" in outcome.out
    assert outcome.out.startswith("PASSED, but")


def test_a_project_that_is_split_off_has_not_removed_the_suites_that_stay(project):
    project.suite("stays")
    project.suite("moves", cases=[{"id": "b", "q": "ok too"}])
    project.commit()
    project.write("billing/promptjury.yaml", project.read("promptjury.yaml"))
    (project.root / "billing/evals").mkdir()
    project.git("mv", "evals/moves.eval.yaml", "billing/evals")
    outcome = project.run("billing", "--baseline", "HEAD", "--out", "promptjury-report")
    assert outcome.run["comparison"]["unchanged"] == 1
    assert outcome.report["notices"] == []


def test_a_weaker_assertion_than_the_stored_run_had_is_pointed_out(project):
    def against_the_stored_run(*values):
        project.suite(assertions=[{"type": "contains", "value": value} for value in values])
        return project.run("--baseline", "old/results.json").run["comparison"]["loosened"]

    project.suite()
    project.run("--out", "old")
    assert against_the_stored_run("o", "ok") == []
    assert against_the_stored_run("o") == ["1 assertion removed or changed (contains)"]


def test_an_edit_to_an_assertion_that_another_suite_lends_is_pointed_out(project):
    project.suite("lender", assertions=[{"type": "contains", "value": "ok", "label": "fine"}])
    project.suite(assertions=[{"use": "lender.eval.yaml", "label": "fine"}])
    project.commit()
    project.suite("lender", assertions=[{"type": "contains", "value": "o", "label": "fine"}])
    assert loosened(project, "evals/s.eval.yaml") == ["1 assertion of the suite removed or changed (fine)"]


@pytest.mark.parametrize(("new", "is_said"), [("github --regression report", True), ("github\n  - run: make", False)])
def test_other_settings_in_the_workflow_are_pointed_out(project, new, is_said):
    workflow = "steps:\n  - run: promptjury github\n"
    project.suite()
    project.write(".github/workflows/ci.yml", workflow)
    project.commit()
    project.write(".github/workflows/ci.yml", workflow.replace("github", new))
    assert ("may loosen the gate" in project.run("--baseline", "HEAD").out) is is_said


def test_a_lower_price_under_a_cost_rule_is_pointed_out(project):
    project.configure({"pricing": {"input": 5, "output": 5}})
    project.suite(policy={"rules": [{"id": "cheap", "type": "total_cost_usd", "maximum": 1}]})
    project.commit()
    project.configure({"pricing": {"input": 5, "output": 1}})
    assert loosened(project) == ["the `pricing` of local/m was lowered"]


@pytest.mark.parametrize(
    ("file", "before", "after", "is_said"),
    [
        ("requirements.txt", "ranker==1", "ranker==2", True),
        ("pyproject.toml", 'project.dependencies = ["ranker==1"]', 'project.dependencies = ["ranker==2"]', True),
        ("pyproject.toml", 'project.version = "1"', 'project.version = "2"', False),
    ],
)
def test_an_upgrade_that_both_sides_share_is_pointed_out(shop, file, before, after, is_said):
    shop.logic()
    shop.project.write(file, before)
    shop.project.commit()
    shop.project.write(file, after)
    said = f"both sides run with today's libraries, so the change to {file} is not compared"
    assert loosened(shop.project) == ([said] if is_said else [])
