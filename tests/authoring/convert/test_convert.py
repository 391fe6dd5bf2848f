import pytest
import yaml
from support import docs, promptfoo

CHECK = {"type": "contains", "value": "ok"}
USER = "promptfoo:simulated-user"
BASE = {"prompts": ["{{q}}"], "providers": ["openai:gpt-4o-mini"], "tests": [{"vars": {"q": "ok"}, "assert": [CHECK]}]}


@pytest.fixture(autouse=True)
def _openai_is_the_model_server(_no_outside_world, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")


def convert(project, *arguments, **keys):
    project.write("promptfooconfig.yaml", BASE | keys)
    return project.cli("convert", "promptfooconfig.yaml", *arguments)


def suite(project, name="promptfoo"):
    return yaml.safe_load(project.read(f"evals/{name}.eval.yaml"))


def with_assertion(assertion):
    return {"tests": [{"vars": {"q": "ok"}, "assert": [CHECK, assertion]}]}


def test_the_manual_shows_the_suite_that_its_example_writes(project):
    docs.follow("docs/promptfoo.md", project)
    shown = [text for _, _, text in docs.blocks("docs/promptfoo.md") if text.startswith("# Converted")]
    assert shown == [project.read("evals/promptfoo.eval.yaml")]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (with_assertion({"type": "is-sql"}), "`is-sql` has no equivalent"),
        (with_assertion({"type": "assert-set", "assert": [CHECK, {"type": "bleu"}]}), "`bleu` has no equivalent"),
        (with_assertion({"type": "contains", "value": "file://make.js"}), "comes from running"),
        (with_assertion({"type": "contains", "value": "{{env.WANT}}"}), "reads `env`"),
        (with_assertion({"type": "regex", "value": r"\p{L}"}), "as the letter p"),
        (with_assertion({"type": "llm-rubric", "value": "Kind?", "rubricPrompt": "Mine"}), "`rubricPrompt`"),
        (with_assertion({"type": "javascript", "value": "file://absent.js"}), "there is no file `absent.js`"),
        ({"defaultTest": {"assert": [{"type": "perplexity"}]}}, "`perplexity` has no equivalent"),
        ({"defaultTest": {"options": {"transformVars": "vars"}}}, "`transformVars`"),
        ({"defaultTest": {"assertScoringFunction": "file://score.js"}}, "`assertScoringFunction`"),
        ({"defaultTest": {"provider": USER}}, "has no `instructions`"),
        ({"defaultTest": {"provider": {"id": USER, "config": {"stateful": True}}}}, "`stateful`"),
        (with_assertion({"type": "tool-call-f1", "value": "weather"}), "the provider has no tools"),
        ({"defaultTest": {"threshold": "0.5"}}, "no quotes around it"),
        ({"redteam": {"plugins": ["pii"]}}, "`redteam`"),
        ({"extensions": ["file://hooks.js:run"]}, "`extensions`"),
        ({"providers": ["openai:gpt-4o-mini", "replicate:some/model"]}, "`replicate:some/model` has no equivalent"),
        ({"providers": ["openai:assistant:asst_1"]}, "`openai:assistant:asst_1` has no equivalent"),
        ({"providers": [{"id": "openai:m", "config": {"mcp": {"enabled": True}}}]}, "`mcp`"),
        ({"prompts": ["{{q}}", "{{q: 1}}"]}, "the template is not valid"),
        ({"tests": [*BASE["tests"], "file://make_tests.py:generate"]}, "come from running"),
        ({"tests": [*BASE["tests"], "https://example.com/sheet"]}, "cannot be read"),
        ({"tests": [*BASE["tests"], {"vars": {"q": "file://../outside.txt"}}]}, "outside the repository"),
        ({"tests": [*BASE["tests"], {"vars": {"q": "a"}, "asserts": [CHECK]}]}, "promptfoo ignores `asserts`"),
        ({"prompts": ["{{q}}", {"id": "mine", "file": "a.txt"}]}, "the whole prompt is the text `mine`"),
        ({"tests": [*BASE["tests"], 7]}, "should be a mapping"),
        ({"tests": [{"vars": {"q": "ok"}}]}, "nothing is checked"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_carried_over_is_listed_and_stops_the_suite(project, keys, said):
    outcome = convert(project, **keys)
    assert outcome.code == 2
    assert said in outcome.out
    assert said in project.refusal()


def test_each_thing_left_to_do_has_its_line_and_the_suite_runs_once_it_is_deleted(project):
    project.write(
        "promptfooconfig.yaml",
        """
        prompts: ["{{q}}"]
        providers: [openai:gpt-4o-mini]
        tests:
          - vars: {q: ok}
            assert:
              - {type: contains, value: ok}
              - {type: moderation}
        """,
    )
    project.cli("convert", "promptfooconfig.yaml")
    keys = suite(project)
    assert keys.pop("todo") == [
        "promptfooconfig.yaml:7: the assertion type `moderation` has no equivalent. "
        "Use a `rubric_judge` with `template: safety`."
    ]
    project.write("evals/promptfoo.eval.yaml", keys)
    assert project.run().code == 0


def test_an_existing_suite_stops_everything_from_being_written(project):
    project.write("evals/promptfoo.eval.yaml", "mine")
    config = project.read("promptjury.yaml")
    outcome = convert(project, providers=["echo"])
    assert outcome.code == 2
    assert "exists already" in outcome.err
    assert project.read("evals/promptfoo.eval.yaml") == "mine"
    assert project.read("promptjury.yaml") == config
    assert not (project.root / "evals/adapters").exists()


@pytest.mark.parametrize(
    "config",
    [
        "",
        "# mine\nworkspace: acme",
        "providers:  # mine\r\n\r\n    # old\r\n    echo-app: {type: openai}\r\nworkspace: a\r\n",
    ],
)
def test_entries_are_added_to_the_project_and_its_lines_are_kept(project, config):
    path = project.write("promptjury.yaml", config.encode())
    assert convert(project, providers=["echo"]).code == 0
    remaining = iter(path.read_bytes().decode().splitlines())
    assert all(line in remaining for line in config.splitlines())
    assert project.run().code == 0


def test_a_project_file_that_cannot_take_entries_is_left_alone(project):
    project.write("promptjury.yaml", "{providers: {}}")
    outcome = convert(project, providers=["echo"])
    assert "Add these `providers`: {echo-app:" in outcome.out
    assert project.read("promptjury.yaml") == "{providers: {}}"


def test_none_of_the_users_code_runs(project):
    project.write("code.py", "open('ran', 'w')")
    project.write("code.js", "require('fs').writeFileSync('ran', '')")
    project.configure(plugins=["code.py"])
    keys = with_assertion({"type": "javascript", "value": "file://code.js"})
    assert convert(project, prompts=["file://code.py:build"], providers=["file://code.py"], **keys).code == 0
    assert not (project.root / "ran").exists()


def test_a_key_in_the_config_is_not_copied(project):
    settings = {"apiKey": "sk-very-secret-key", "apiBaseUrl": project.server.url}
    outcome = convert(project, providers=[{"id": "openai:chat:m", "config": settings}])
    written = project.read("promptjury.yaml") + project.read("evals/promptfoo.eval.yaml")
    assert "sk-very-secret-key" not in written + outcome.out
    assert project.run().code == 0


@pytest.mark.parametrize(
    ("provider", "model", "parameters"),
    [
        ("openai:responses:gpt-5.4", "openai-responses/gpt-5.4", None),
        ("openai:ft:gpt-4o:acme::1", "openai/ft:gpt-4o:acme::1", {"temperature": 0, "max_tokens": 1024}),
        ("anthropic:messages:claude-haiku-4-5", "anthropic/claude-haiku-4-5", {"temperature": 0, "max_tokens": 1024}),
        ({"ollama:chat:llama3:8b": {"config": {"num_predict": 9}}}, "ollama/llama3:8b", {"max_tokens": 9}),
        ({"id": "google:g", "config": {"generationConfig": {"topP": 0.5}}}, "google/g", {"top_p": 0.5}),
        ("huggingface:chat:org/m", "huggingface-router-huggingface-co/org/m", {"temperature": 0, "max_tokens": 1024}),
        ("bedrock:us.amazon.nova-lite-v1:0", "bedrock/us.amazon.nova-lite-v1:0", None),
    ],
)
def test_a_provider_becomes_a_model_with_its_parameters(project, provider, model, parameters):
    convert(project, providers=[provider])
    prompt = suite(project)["prompt"]
    assert prompt["model"] == model
    assert prompt.get("parameters") == parameters


def test_the_suite_follows_later_edits_to_the_prompt_and_the_table(project):
    project.write("app/ask.txt", "Before {{q}}\n")
    project.write("app/rows.csv", "q\nok\n")
    keys = {"prompts": "file://ask.txt", "tests": "file://rows.csv", "defaultTest": {"assert": [CHECK]}}
    project.write("app/promptfooconfig.yaml", BASE | keys)
    assert project.cli("convert", "app/promptfooconfig.yaml", "--out", "evals/old").code == 0
    project.write("app/ask.txt", "After {{q}}\n")
    project.write("app/rows.csv", "q\nok now\n")
    assert project.run().code == 0
    assert [call.last for call in project.server.calls] == ["After ok now"]


def test_a_default_assertion_is_written_once_with_its_template(project):
    tests = [{"vars": {"q": "a", "want": "a"}}, {"vars": {"q": "b", "want": "c"}}]
    convert(project, tests=tests, defaultTest={"assert": [{"type": "equals", "value": "{{ want }}"}]})
    assert suite(project)["assertions"] == [{"type": "exact_match", "value": "{{want}}"}]
    assert project.run().statuses == ["passed", "failed"]


def test_a_test_with_no_assertion_checks_that_there_is_a_reply(project):
    outcome = convert(project, tests=[*BASE["tests"], {"vars": {"q": "free"}}])
    assert "only checks that there is a reply" in outcome.out
    assert project.run().statuses == ["passed", "passed"]


def test_every_repeat_has_to_pass(project):
    replies = iter(["ok", "no", "ok"])
    project.server.answer = lambda call: next(replies)
    convert(project, evaluateOptions={"repeat": 3})
    assert project.run().code == 1


@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "factuality", "value": "Mars"},
        {"type": "model-graded-closedqa", "value": "Names a planet"},
        {"type": "llm-rubric", "value": "Names a planet", "threshold": 0.9},
        {"type": "g-eval", "value": ["Short", "True"]},
        {"type": "answer-relevance", "threshold": 0.7},
        {"type": "context-faithfulness", "threshold": 0.7},
        {"type": "context-relevance", "threshold": 0.7},
        {"type": "context-recall", "value": "Mars", "threshold": 0.7},
    ],
    ids=lambda assertion: assertion["type"],
)
def test_a_graded_assertion_is_decided_by_the_judge(project, assertion):
    project.server.answer = lambda call: (
        {"reasoning": "scripted", "score": 95 if "GOOD" in call.text else 60} if call["model"] == "judge" else call.last
    )
    tests = [{"vars": {"q": reply, "context": "Mars is red."}, "assert": [assertion]} for reply in ("GOOD", "poor")]
    assert convert(project, tests=tests).code == 0
    assert project.run().statuses == ["passed", "failed"]


def test_a_rubric_with_a_scale_of_its_own_is_scored_on_it(project):
    project.server.answer = lambda call: {"reasoning": "scripted", "score": 9} if call["model"] == "judge" else "ok"
    convert(project, **with_assertion({"type": "llm-rubric", "value": "Rate how funny it is on a scale from 1-10"}))
    assert project.run().statuses == ["passed"]


def test_a_source_file_that_makes_no_variable_is_its_own_value(project):
    project.write("sample.ts", "const ok: boolean = true;\n")
    convert(project, tests=[{"vars": {"q": "file://sample.ts"}, "assert": [CHECK]}])
    assert project.run().code == 0
    assert project.server.calls[0].last == "const ok: boolean = true;"


def test_one_adapter_process_serves_many_cases(project):
    code = "({pass: true, reason: String(process.pid)})"
    tests = [{"vars": {"q": [str(n) for n in range(20)]}, "assert": [{"type": "javascript", "value": code}]}]
    convert(project, tests=tests)
    results = project.run().run["results"]
    assert len(results) == 20
    assert len({result["attempts"][0]["assertions"][0]["reason"] for result in results}) <= 4


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("app.py", "def call_api(prompt, options, context):\n    return {'error': 'down'}"),
        ("app.py", "def call_api(prompt, options, context):\n    raise OSError('down')"),
        ("app.cjs", "module.exports = async () => ({error: 'down', output: 'ok'})"),
        ("app.cjs", "throw new Error('down')"),
    ],
)
def test_a_provider_that_fails_is_an_error_and_never_graded(project, file, code):
    project.write(file, code)
    convert(
        project, providers=[f"file://{file}"], tests=[{"vars": {"q": "a"}, "assert": [CHECK | {"type": "not-equals"}]}]
    )
    outcome = project.run()
    assert outcome.statuses == ["errored"]
    assert "down" in outcome.out


def test_an_assertion_whose_file_does_not_load_is_an_error_even_when_negated(project):
    project.write("check.py", "import absent_package")
    convert(project, **with_assertion({"type": "not-python", "value": "file://check.py"}))
    assert project.run().statuses == ["errored"]


def test_a_code_change_is_compared_with_the_code_of_the_base(project):
    project.write("app.py", "def call_api(prompt, options, context):\n    return {'output': prompt}")
    convert(project, providers=["file://app.py"])
    project.commit()
    project.write("app.py", "def call_api(prompt, options, context):\n    return {'output': 'wrong'}")
    assert project.run("--baseline", "HEAD").cases["test-1"]["change"] == "regressed"


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("absent.yaml", None, "there is no file"),
        ("config.js", "module.exports = {}", "not YAML or JSON"),
        ("other.yaml", "name: CI", "neither a promptfoo config nor"),
        ("broken.yaml", "prompts: [", "broken.yaml:"),
    ],
)
def test_a_file_that_is_no_config_is_refused(project, name, content, said):
    if content:
        project.write(name, content)
    outcome = project.cli("convert", name)
    assert outcome.code == 2
    assert said in outcome.err
    assert not (project.root / "evals").exists()


@pytest.mark.parametrize(
    "table",
    [
        "q,__expected\r\ncafé,café\r\n".encode("utf-8-sig"),
        "q;__expected\ncafé;café\n".encode("cp1252"),
        "\nq\t__expected\ncafé\tcafé\n  \n".encode("utf-16"),
    ],
    ids=["byte-order mark", "semicolons", "tabs and blank lines"],
)
def test_a_table_is_read_as_spreadsheets_save_it(project, table):
    project.write("rows.CSV", table)
    assert convert(project, tests="rows.CSV").code == 0
    assert project.run().statuses == ["passed"]
    assert project.server.calls[0].last == "café"


def test_a_test_file_with_no_tests_is_not_passed_over(project):
    project.write("rows.csv", "q,__expected\n")
    convert(project, tests=[*BASE["tests"], "file://rows.csv"])
    assert "holds no test" in project.refusal()


def test_a_grader_that_names_a_provider_keeps_that_providers_address(project):
    provider = {"id": "openai:chat:m", "config": {"apiBaseUrl": project.server.url}}
    rubric = {"type": "llm-rubric", "value": "Kind?", "provider": "openai:chat:m"}
    convert(project, providers=[provider], **with_assertion(rubric))
    keys = suite(project)
    assert keys["cases"][0]["assertions"][1]["provider_id"] == keys["prompt"]["model"]


def test_functions_are_sent_as_tools_and_assertions_still_see_a_function_call(project):
    function = {"name": "weather", "parameters": {"type": "object", "required": ["city"]}}
    provider = {"id": "openai:chat:m", "config": {"functions": [function], "function_call": {"name": "weather"}}}
    checks = [{"type": "is-valid-openai-function-call"}, {"type": "javascript", "value": "output.name === 'weather'"}]
    replies = ['CALL weather {"city": "Oslo"}', "CALL weather {}", "no call"]
    project.server.answer = promptfoo.answer
    convert(project, providers=[provider], tests=[{"vars": {"q": replies}, "assert": checks}])
    assert project.run().statuses == ["passed", "failed", "failed"]
    assert project.server.calls[0]["tools"] == [{"type": "function", "function": function}]
    assert project.server.calls[0]["tool_choice"] == {"type": "function", "function": {"name": "weather"}}


def test_a_simulated_user_talks_to_an_application_and_other_tests_get_their_own_suite(project):
    code = "def call_api(prompt, options, context):\n    return {'output': {'ok': prompt.count('role')}}"
    project.write("app.py", code)
    project.server.answer = promptfoo.answer
    check = {"type": "python", "value": """output.endswith('User: b\\n---\\nAssistant: {"ok":4}')"""}
    simulated = {"provider": USER, "vars": {"q": "Be kind.", "instructions": "TURNS a/b"}, "assert": [check]}
    assert convert(project, providers=["file://app.py"], tests=[*BASE["tests"], simulated]).code == 0
    runs = project.run().report["runs"]
    assert [[result["status"] for result in run["results"]] for run in runs] == [["passed"], ["passed"]]


def test_a_negative_score_is_not_averaged_as_zero(project):
    checks = [CHECK, {"type": "python", "value": "-1"}]
    convert(project, tests=[{"vars": {"q": "ok"}, "threshold": 0.5, "assert": checks}])
    assert project.run().statuses == ["errored"]
