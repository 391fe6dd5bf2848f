"""The promptfoo assertion types that ask a model. They keep their question, and are put to our own judge."""

from collections.abc import Callable
from typing import Any

from promptjury.authoring.convert.promptfoo.checks import Check
from promptjury.authoring.convert.promptfoo.models import DEFAULT_MAX_TOKENS, Model
from promptjury.authoring.convert.promptfoo.providers import read_grader
from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.grading.metrics.rubric_judge import stated_scale
from promptjury.syntax.nodes import Node

_JUDGE_PASSES_AT = 80
_DEFAULT_EMBEDDING_MODEL = "openai/text-embedding-3-large"
_NOT_FOR_A_JUDGE = ("response_format", "tool_choice")
_FACTUALITY = (
    "The reply agrees with the expected answer on the facts. It may say less or more than that answer, "
    "but it must not contradict it."
)


def _own_or_inherited(check: Check, key: str) -> Node | None:
    """The assertion's own key, or else that of its test's `options`."""
    return check.node[key] if check.node[key].value else check.settings.get(key)


def _grader(check: Check, kind: str) -> Model | None:
    """The model that the assertion or its test names for a kind of grading: `text` or `embedding`."""
    node = _own_or_inherited(check, "provider")
    if node is None:
        return None
    node = check.config.follow(node)
    if isinstance(node.value, dict) and node.value.keys() & {"text", "embedding", "classification", "moderation"}:
        node = node[kind]
    items = check.config.items(node)
    if not items:
        return None
    provider = read_grader(check.config, items[0])
    if provider.is_application:
        hint = "Give the judge a model with `provider_id`, or write the check as a `command` assertion."
        raise Problem(f"the grader `{provider.id}` is not a model", hint, node.source)
    if ("embed" in provider.id) != (kind == "embedding"):
        return None
    with check.config.conversion.problems_as_todo(node):
        return provider.model(check.config, {})
    return None


def _judge(check: Check, threshold: float, **question: Any) -> dict[str, Any]:
    custom_prompt = _own_or_inherited(check, "rubricPrompt")
    if custom_prompt:
        hint = "Put what it asks into the rubrics, or declare it under `judges`."
        check.config.conversion.add_todo(custom_prompt, "`rubricPrompt` was not carried over", hint)
    check.config.conversion.note(
        check.node,
        "graded assertions are put to promptjury's own judge prompt, which scores from 0 to 100",
        "Read the judge's reasons on the first run, and adjust a `threshold` if you disagree.",
    )
    assertion: dict[str, Any] = {"type": "rubric_judge", **question}
    scale = stated_scale(question.get("rubric", ""))
    if scale:
        assertion["scale"] = list(scale)
    if threshold != _JUDGE_PASSES_AT:
        assertion["threshold"] = threshold
    model = _grader(check, "text")
    if model:
        assertion["provider_id"] = model.name
        parameters = {key: value for key, value in model.parameters.items() if key not in _NOT_FOR_A_JUDGE}
        if parameters.get("max_tokens") == DEFAULT_MAX_TOKENS:
            del parameters["max_tokens"]  # That default is meant for promptfoo's judge, whose replies are shorter.
        if parameters:
            assertion["parameters"] = parameters
    elif check.default_judge:
        message = f"the config names no grader, so `{check.default_judge}` is the judge"
        check.config.conversion.note(check.node, message, "To use another, change `provider_id`.")
        assertion["provider_id"] = check.default_judge
    return assertion


def _rubric(check: Check) -> dict[str, Any]:
    """promptfoo needs both its grader's `pass` and the threshold. Our judge's pass is a score of 80."""
    if not check.value:
        raise Problem(f"`{check.name}` has no rubric", "Write one under `value`, and convert again.")
    threshold = check.percent_threshold(default=0.8) if check.node["threshold"].value else _JUDGE_PASSES_AT
    return _judge(check, max(threshold, _JUDGE_PASSES_AT), rubric=as_text(check.value).strip())


def _g_eval(check: Check) -> dict[str, Any]:
    threshold = check.percent_threshold(default=0.7)
    if not isinstance(check.value, list):
        return _judge(check, threshold, rubric=check.text)
    judges = [_judge(check, threshold, rubric=as_text(criterion)) for criterion in check.value]
    return {"type": "group", "threshold": threshold, "assertions": judges}


def _context(check: Check) -> Any:
    if check.node["contextTransform"].value or "context" not in check.variables:
        hint = 'Use a `rubric_judge` with `context`, such as "{{response.metadata.passages}}".'
        raise Problem(f"the context of `{check.name}` does not come from a `context` variable", hint)
    return as_text(check.variables["context"])


def _similar(check: Check) -> dict[str, Any]:
    model = _grader(check, "embedding")
    keys = {
        "model": model.name if model else _DEFAULT_EMBEDDING_MODEL,
        "threshold": check.percent_threshold(default=0.75),
    }
    if not isinstance(check.value, list):
        return {"type": "similar", "value": check.text, **keys}
    # One similar text is enough, which is to say that they are not all dissimilar.
    dissimilar = [{"type": "similar", "value": as_text(value), **keys, "negate": True} for value in check.value]
    return {"type": "group", "assertions": [{"type": "group", "negate": True, "assertions": dissimilar}]}


def _factuality(check: Check) -> dict[str, Any]:
    if "factuality" in check.settings:
        raise Problem("`options.factuality` has no equivalent", "Say in a `rubric_judge` which answers should pass.")
    return _judge(check, _JUDGE_PASSES_AT, rubric=_FACTUALITY, expected=check.text)


def _answer_relevance(check: Check) -> dict[str, Any]:
    return _judge(check, check.percent_threshold(default=0.5), template="relevance")


def _context_faithfulness(check: Check) -> dict[str, Any]:
    return _judge(check, check.percent_threshold(default=0.5), template="faithfulness", context=_context(check))


def _context_recall(check: Check) -> dict[str, Any]:
    evidence = {"expected": check.text, "context": _context(check)}
    return _judge(check, check.percent_threshold(default=0.5), template="context_completeness", **evidence)


def _context_relevance(check: Check) -> dict[str, Any]:
    return _judge(check, check.percent_threshold(default=0.5), template="context_relevance", context=_context(check))


JUDGED_CHECKS: dict[str, Callable[[Check], dict[str, Any]]] = {
    "llm-rubric": _rubric,
    "model-graded-closedqa": _rubric,
    "g-eval": _g_eval,
    "factuality": _factuality,
    "model-graded-factuality": _factuality,
    "answer-relevance": _answer_relevance,
    "context-faithfulness": _context_faithfulness,
    "context-recall": _context_recall,
    "context-relevance": _context_relevance,
    "similar": _similar,
    "similar:cosine": _similar,
}
