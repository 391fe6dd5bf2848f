"""Converts a GitHub Models prompt file. Each evaluator keeps the meaning that `gh models eval` gives it."""

import json
import posixpath
import re
from typing import Any

from promptjury.authoring.convert.conversion import CONVERT_AGAIN, Conversion, items_at, mapping_at, slug, unused_name
from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node
from promptjury.templating import BLANK

GITHUB_MODELS = {
    "type": "openai-compatible",
    "base_url": "https://models.github.ai/inference",
    "api_key_env": "GITHUB_TOKEN",
}
_PARAMETERS = {"maxTokens": "max_tokens", "maxCompletionTokens": "max_completion_tokens", "topP": "top_p"}
_NUMERIC_PARAMETERS = ("temperature", *_PARAMETERS)
_BUILT_IN_JUDGE = "openai/gpt-4o"
_BUILT_IN_EVALUATORS: dict[str, dict[str, str]] = {
    "github/similarity": {"template": "correctness", "expected": "{{expected}}"},
    "github/relevance": {"template": "relevance"},
    "github/groundedness": {"template": "faithfulness", "context": "{{input}}"},
    "github/coherence": {"rubric": "The reply is coherent: its ideas are in a logical order and clearly connected."},
    "github/fluency": {"rubric": "The reply is fluent: its grammar is correct, and it is easy to read."},
}


def convert_github_prompt(conversion: Conversion, root: Node) -> None:
    provider = conversion.add_provider("github-models", GITHUB_MODELS)
    conversion.note(
        root["model"],
        "the suite calls GitHub Models, with the key in GITHUB_TOKEN",
        "In a workflow, give the job `models: read`.",
    )
    evaluators = _Evaluators(conversion, provider)
    for node in items_at(root["evaluators"]):
        with conversion.problems_as_todo(node):
            evaluators.add(node)
    if not root["evaluators"].value:
        conversion.add_todo(root, "the file has no evaluators, so it checks nothing", "Add `assertions` to the suite.")
    if not root["testData"].value:
        conversion.add_todo(root, "the file has no `testData`", "Add rows to it, or add `cases` to the suite.")

    file = conversion.from_suite(conversion.file)
    prompt: dict[str, Any] = {"file": file}
    with conversion.problems_as_todo(root):
        prompt |= _model_settings(root, provider)
    name = posixpath.basename(conversion.file).partition(".")[0]
    conversion.add_suite(
        slug(name) or "prompt",
        {
            "description": root["description"].value or root["name"].value,
            "prompt": prompt,
            "dataset": {"file": file, "select": "testData"} if root["testData"].value else None,
            "judges": [{"alias": alias, "prompt": judge} for alias, judge in evaluators.judges.items()],
            "assertions": evaluators.assertions,
            "verdict": {"passing_threshold": 1},
        },
    )


def _model_settings(root: Node, provider: str) -> dict[str, Any]:
    if not root["model"].value:
        raise Problem("the file names no model", "Add `model` to the suite's `prompt`.")
    settings: dict[str, Any] = {"model": f"{provider}/{root['model'].value}"}
    parameters = {_PARAMETERS.get(key, key): value for key, value in mapping_at(root["modelParameters"]).items()}
    for key in _NUMERIC_PARAMETERS:
        if isinstance(root["modelParameters"][key].value, str):
            source = root["modelParameters"][key].source
            raise Problem(f"`{key}` must be a number, with no quotes around it", CONVERT_AGAIN, source)
    response_format = root["responseFormat"].value
    if response_format == "json_object":
        parameters["response_format"] = {"type": "json_object"}
    elif response_format == "json_schema":
        parameters["response_format"] = {"type": "json_schema", "json_schema": _json_schema(root["jsonSchema"])}
    if parameters:
        settings["parameters"] = parameters
    return settings


def _json_schema(node: Node) -> Any:
    try:
        return json.loads(node.value) if isinstance(node.value, str) else mapping_at(node)
    except ValueError as error:
        raise Problem(f"`jsonSchema` is not JSON: {error}", CONVERT_AGAIN, node.source) from None


class _Evaluators:
    def __init__(self, conversion: Conversion, provider: str) -> None:
        self._conversion = conversion
        self._provider = provider
        self.assertions: list[dict[str, Any]] = []
        self.judges: dict[str, Any] = {}

    def add(self, node: Node) -> None:
        evaluator = mapping_at(node)
        name = as_text(evaluator.get("name") or "evaluator")
        if evaluator.get("string"):
            assertion = _string_assertion(mapping_at(node["string"]))
        elif evaluator.get("llm"):
            assertion = self._judged_assertion(name, node["llm"])
        elif as_text(evaluator.get("uses")) in _BUILT_IN_EVALUATORS:
            assertion = self._built_in_assertion(node["uses"])
        else:
            raise Problem(f"the evaluator `{name}` is of no known kind", "Write it as one of the suite's `assertions`.")
        label = unused_name(name, [other["label"] for other in self.assertions])
        self.assertions.append({"type": assertion["type"], "label": label, **assertion})

    def _built_in_assertion(self, node: Node) -> dict[str, Any]:
        self._conversion.note(
            node,
            "GitHub's built-in evaluators become rubric judges, which need a score of 80 out of 100",
            "GitHub passes any rating above 1 out of 5. To be as lenient, set `threshold: 25`.",
        )
        judge = f"{self._provider}/{_BUILT_IN_JUDGE}"
        return {"type": "rubric_judge", **_BUILT_IN_EVALUATORS[node.value], "provider_id": judge}

    def _judged_assertion(self, name: str, node: Node) -> dict[str, Any]:
        """The evaluator's own prompt becomes a judge. The first choice that its reply holds decides."""
        llm = mapping_at(node)
        if not (llm.get("modelId") and llm.get("prompt") and llm.get("choices")):
            raise Problem("this evaluator needs `modelId`, `prompt` and `choices`", "Add them, and convert again.")
        alias = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
        if not alias.isidentifier() or alias in self.judges or alias in ("in", "true", "false", "null"):
            alias = f"judge_{len(self.judges) + 1}"
        text = as_text(llm["prompt"])
        messages = [{"role": "user", "content": BLANK.sub(lambda blank: _judge_variable(blank[1]), text)}]
        if llm.get("systemPrompt"):
            messages.insert(0, {"role": "system", "content": llm["systemPrompt"]})
        self.judges[alias] = {"messages": messages, "model": f"{self._provider}/{llm['modelId']}"}

        reply = f"judge.{alias}.lowerAscii()"
        branches = []
        for choice in items_at(node["choices"]):
            words = json.dumps(choice["choice"].spelling.lower(), ensure_ascii=False)
            score = choice["score"].value
            passes = isinstance(score, int | float) and score > 0
            branches.append(f"{reply}.contains({words}) ? {json.dumps(passes)} : ")
        return {"type": "expression", "expression": "".join(branches) + "false"}


def _judge_variable(name: str) -> str:
    """In a judge's prompt, `output` is the reply, and `input` is not the case's field of that name."""
    if name == "completion":
        return "{{output}}"
    if name in ("input", "output", "response"):
        return f"{{{{case.{name}}}}}"
    return f"{{{{{name}}}}}"


def _string_assertion(check: dict[str, Any]) -> dict[str, Any]:
    """Only the first of these keys counts, and all but `equals` ignore case."""
    texts = {key: as_text(value) for key, value in check.items() if value not in (None, "")}
    if "equals" in texts:
        return {"type": "exact_match", "value": texts["equals"]}
    if "contains" in texts:
        return {"type": "contains", "value": texts["contains"], "ignore_case": True}
    if "startsWith" in texts:
        return {"type": "starts_with", "value": texts["startsWith"], "ignore_case": True}
    if "endsWith" in texts:
        return {"type": "expression", "expression": f"output.lowerAscii().endsWith({_as_cel(texts['endsWith'])})"}
    raise Problem("this evaluator has nothing to look for", "Give it `equals`, `contains`, `startsWith` or `endsWith`.")


def _as_cel(template: str) -> str:
    """CEL for the template's text, in lower case."""
    parts = []
    for index, piece in enumerate(BLANK.split(template)):
        if index % 2:
            parts.append(f"string(case.{piece})")
        elif piece:
            parts.append(json.dumps(piece, ensure_ascii=False))
    return f"({' + '.join(parts)}).lowerAscii()"
