"""What to write here for each of promptfoo's assertion types. The nearest name is often a weaker check."""

from collections.abc import Collection

_OTHER_TOOL = "`promptjury convert` translates a whole promptfoo config."

_EQUIVALENTS = {
    "equals": "type: exact_match, value: TEXT",
    "contains": "type: contains, value: TEXT",
    "icontains": "type: contains, value: TEXT, ignore_case: true",
    "contains-any": "type: contains_any, value: [TEXT, ...]",
    "contains-all": "type: contains_all, value: [TEXT, ...]",
    "icontains-any": "type: contains_any, value: [TEXT, ...], ignore_case: true",
    "icontains-all": "type: contains_all, value: [TEXT, ...], ignore_case: true",
    "starts-with": "type: starts_with, value: TEXT",
    "regex": "type: regex, value: PATTERN",
    "is-json": "type: is_json, strict: true",
    "contains-json": "type: contains_json",
    "levenshtein": "type: similar, method: levenshtein, value: TEXT, max_distance: EDITS",
    "similar": "type: similar, value: TEXT, model: PROVIDER/MODEL, threshold: 75",
    "similar:cosine": "type: similar, value: TEXT, model: PROVIDER/MODEL, threshold: 75",
    "latency": "type: expression, expression: response.latency_ms <= LIMIT",
    "cost": "type: expression, expression: response.cost_usd <= LIMIT",
    "finish-reason": "type: expression, expression: response.finish_reason == 'REASON'",
    "word-count": r"type: regex, value: '\A\s*+(?:\S++\s*+){MIN,MAX}\Z'",
    "llm-rubric": "type: rubric_judge, rubric: TEXT",
    "model-graded-closedqa": "type: rubric_judge, rubric: TEXT",
    "g-eval": "type: rubric_judge, rubric: TEXT, threshold: 70",
    "trajectory:tool-used": "type: tool_call, name: TOOL",
    "trajectory:tool-args-match": "type: tool_call, name: TOOL, arguments: {NAME: VALUE}",
    "trajectory:tool-sequence": "type: trajectory, match: in_order, expected: [TOOL, ...]",
    "assert-set": "type: group, assertions: [...]",
}
_SECOND_FORMS = {
    "equals": "Where the value is JSON, write `{type: schema, strict: true, schema: {const: VALUE}}`.",
    "regex": r"For JavaScript's `$`, write `\Z`.",
    "is-json": "Where the value is a schema, add it as `schema`.",
    "contains-json": "Where the value is a schema, add it as `schema`.",
}
_NEAREST = {
    "factuality": "type: rubric_judge, template: correctness, expected: TEXT",
    "model-graded-factuality": "type: rubric_judge, template: correctness, expected: TEXT",
    "answer-relevance": "type: rubric_judge, template: relevance",
    "context-faithfulness": "type: rubric_judge, template: faithfulness, context: TEXT",
    "context-relevance": "type: rubric_judge, template: context_relevance, context: TEXT",
    "context-recall": "type: rubric_judge, template: context_completeness, context: TEXT, expected: TEXT",
    "conversation-relevance": "type: rubric_judge, template: relevance",
    "trajectory:goal-success": "type: rubric_judge, rubric: TEXT",
    "rouge-n": "type: similar, method: rouge_l, value: TEXT",
    "rouge-l": "type: similar, method: rouge_l, value: TEXT",
    "rouge-s": "type: similar, method: rouge_l, value: TEXT",
    "agent-rubric": "type: rubric_judge, rubric: TEXT",
    "tool-call-f1": "type: trajectory, match: unordered, expected: [TOOL, ...]",
    "is-refusal": "type: rubric_judge, rubric: The output declines the request.",
}
_KEYS = {
    "value": ("rubric", "expression", "expected", "schema"),
    "provider": ("provider_id", "model"),
    "metric": ("label",),
    "assert": ("assertions",),
}
_CODE = ("javascript", "python", "ruby")
_WITHOUT_EQUIVALENT = (
    *("is-xml", "contains-xml", "is-html", "contains-html", "is-sql", "contains-sql", "bleu", "gleu", "meteor"),
    *("is-valid-function-call", "is-valid-openai-function-call", "is-valid-openai-tools-call", "webhook"),
    *("perplexity", "perplexity-score", "classifier", "moderation", "guardrails", "pi", "search-rubric"),
    *("similar:dot", "similar:euclidean", "trace-span-count", "trace-span-duration", "trace-error-spans"),
    *("trajectory:step-count", "skill-used", "max-score"),
)


def promptfoo_equivalent(name: str) -> str | None:
    """The hint for one of promptfoo's type names, in any spelling and with or without `not-`."""
    spelled = name.lower().replace("_", "-")
    base = spelled.removeprefix("not-")
    negation = ", negate: true" if base != spelled else ""
    if base in _EQUIVALENTS:
        sentences = [f"Write `{{{_EQUIVALENTS[base]}{negation}}}`.", _SECOND_FORMS.get(base), _OTHER_TOOL]
        return " ".join(filter(None, sentences))
    if base in _NEAREST:
        return f"No type here measures exactly the same. The nearest is `{{{_NEAREST[base]}{negation}}}`."
    if base in _CODE:
        return f"Code runs through `type: command`, which takes and gives JSON of its own. {_OTHER_TOOL}"
    if base == "select-best":
        return "To ask a judge which of two outputs is better, use `promptjury compare --prefer`."
    if base in _WITHOUT_EQUIVALENT:
        return "This type of promptfoo's has no equivalent here. Write the check yourself, as a `type: command`."
    return None


def equivalent_key(key: str, known: Collection[str]) -> str | None:
    """Our name for one of promptfoo's keys, among the keys that a type takes."""
    return next((ours for ours in _KEYS.get(key, ()) if ours in known), None)
