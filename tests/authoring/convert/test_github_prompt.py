import pytest
import yaml

PROMPT = {
    "name": "Planets",
    "model": "openai/gpt-4o-mini",
    "modelParameters": {"maxTokens": 20, "temperature": 0.5},
    "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{input}}"}],
    "testData": [{"input": "It is MARS", "expected": "Mars"}, {"input": "Mars it is not", "expected": "Venus"}],
}


def convert(project, **keys):
    """Then points GitHub Models at the model server."""
    project.write("planets.prompt.yml", PROMPT | keys)
    outcome = project.cli("convert", "planets.prompt.yml")
    assert (
        yaml.safe_load(project.read("promptjury.yaml"))["providers"]["github-models"]["api_key_env"] == "GITHUB_TOKEN"
    )
    project.configure(providers={"github-models": {"type": "openai-compatible", "base_url": project.server.url}})
    return outcome


def test_the_messages_and_parameters_are_sent(project):
    convert(project, responseFormat="json_object", evaluators=[{"name": "any", "string": {"contains": "mars"}}])
    assert project.run().code == 0
    assert min(project.server.calls, key=lambda call: call.last) == {
        "model": "openai/gpt-4o-mini",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "It is MARS"}],
        "max_tokens": 20,
        "temperature": 0.5,
        "response_format": {"type": "json_object"},
    }


@pytest.mark.parametrize(
    ("check", "statuses"),
    [
        ({"contains": "{{expected}}"}, ["passed", "failed"]),
        ({"startsWith": "mars"}, ["failed", "passed"]),
        ({"endsWith": "is {{expected}}"}, ["passed", "failed"]),
        ({"equals": "It is MARS"}, ["passed", "failed"]),
        ({"equals": "it is mars", "contains": "mars"}, ["failed", "failed"]),
    ],
)
def test_a_string_evaluator_keeps_its_meaning(project, check, statuses):
    assert convert(project, evaluators=[{"name": "check", "string": check}]).code == 0
    assert project.run().statuses == statuses


def test_an_llm_evaluator_sends_its_own_prompt_and_the_first_choice_found_decides(project):
    choices = [{"choice": "incorrect", "score": 0}, {"choice": "correct", "score": 1}]
    llm = {"modelId": "judge", "systemPrompt": "Grade.", "prompt": "{{input}}|{{completion}}|{{expected}}"}
    verdicts = {"It is MARS|reply|Mars": "Correct.", "Mars it is not|reply|Venus": "Incorrect."}
    project.server.answer = lambda call: verdicts[call.last] if call["model"] == "judge" else "reply"
    assert convert(project, evaluators=[{"name": "Is right", "llm": llm | {"choices": choices}}]).code == 0
    assert project.run().statuses == ["passed", "failed"]


@pytest.mark.parametrize("name", ["similarity", "relevance", "groundedness", "coherence", "fluency"])
def test_a_built_in_evaluator_becomes_a_judge(project, name):
    project.server.answer = lambda call: (
        {"reasoning": "scripted", "score": 90 if "MARS" in call.text else 0}
        if call["model"] == "openai/gpt-4o"
        else call.last
    )
    assert convert(project, evaluators=[{"name": name, "uses": f"github/{name}"}]).code == 0
    assert project.run().statuses == ["passed", "failed"]


@pytest.mark.parametrize(
    ("evaluators", "said"),
    [([], "checks nothing"), ([{"string": {"contains": "a"}}, {"name": "x", "uses": "acme/x"}], "of no known kind")],
)
def test_what_is_missing_or_unknown_stops_the_suite(project, evaluators, said):
    assert convert(project, evaluators=evaluators).code == 2
    assert said in project.refusal()


def test_a_number_in_quotes_is_not_sent_as_text(project):
    evaluators = [{"name": "any", "string": {"contains": "mars"}}]
    assert convert(project, modelParameters={"temperature": "0.5"}, evaluators=evaluators).code == 2
    assert "`temperature` must be a number" in project.refusal()
