"""Turns one promptfoo assertion into ours, for one test."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from promptjury.authoring.convert.conversion import mapping_at
from promptjury.authoring.convert.promptfoo.adapters import adapter_command, code_argument
from promptjury.authoring.convert.promptfoo.checks import CHECKS, Check, percent
from promptjury.authoring.convert.promptfoo.config import Config, is_code_reference, is_file_reference
from promptjury.authoring.convert.promptfoo.judged_checks import JUDGED_CHECKS
from promptjury.authoring.convert.promptfoo.tool_checks import TOOL_CHECKS
from promptjury.authoring.convert.promptfoo.transforms import READ_CONVERSATION, Step, transform_key, transform_steps
from promptjury.authoring.convert.promptfoo.variables import note_copy, render
from promptjury.common.problems import Problem, near
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node

_CODE_TYPES = ("javascript", "python")
_READS_THE_RESPONSE = ("cost", "latency", "finish-reason", *TOOL_CHECKS)
_ADVICE = {
    "is-refusal": "Use a `rubric_judge` whose rubric says that the reply declines.",
    "moderation": "Use a `rubric_judge` with `template: safety`.",
    "rouge-l": "Use `similar` with `method: rouge_l`, and choose its threshold anew.",
    "rouge-n": "Use `similar` with `method: rouge_l`, and choose its threshold anew.",
    "select-best": "It fails all outputs but the best. To find the better of two runs, use `compare --prefer`.",
    "max-score": "The report says which run is ahead, so leave it out.",
}


@dataclass(frozen=True)
class AssertionConverter:
    config: Config
    default_judge: str
    steps: list[Step]
    """What happens to the reply before the assertion's own transform."""
    tools: Any = None
    variables: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Node] = field(default_factory=dict)
    """The test's options."""

    def convert(self, node: Node) -> dict[str, Any] | None:
        """Gives None for an assertion that cannot be carried over, and adds it to the conversion's `todo`."""
        with self.config.conversion.problems_as_todo(node):
            return self._convert(node)
        return None

    def convert_all(self, nodes: list[Node]) -> list[dict[str, Any]]:
        return [assertion for assertion in map(self.convert, nodes) if assertion]

    def _convert(self, node: Node) -> dict[str, Any]:
        keys = mapping_at(node)
        written_type = as_text(keys.get("type", ""))
        name = written_type.removeprefix("not-")
        negated = name != written_type
        steps = self.steps + transform_steps(self.config, keys.get("transform"))
        if written_type == "assert-set":
            assertion = group(self.convert_all(self.config.items(node["assert"])), node["threshold"])
        elif name in _CODE_TYPES:
            assertion = self._code(node, name, negated) | transform_key(self.config, steps, as_text=False)
            if steps:
                assertion["config"]["transformed"] = True
            if READ_CONVERSATION in steps:
                assertion["config"]["conversation"] = True
        else:
            assertion = self._check(node, name, negated)
            if name not in _READS_THE_RESPONSE:
                assertion |= transform_key(self.config, steps, as_text=True)
        if keys.get("metric"):
            label = render(as_text(keys["metric"]), self.variables)
            assertion = {"type": assertion["type"], "label": label, **assertion}
        weight = keys.get("weight")
        if weight == 0 and written_type == "assert-set" and "threshold" not in self.settings:
            weight = 1  # In promptfoo, a set that fails still fails its test when it has no weight.
        if weight not in (None, 1):
            assertion["weight"] = weight
        return assertion

    def _check(self, node: Node, name: str, negated: bool) -> dict[str, Any]:
        known = CHECKS | TOOL_CHECKS | JUDGED_CHECKS
        if name not in known:
            hint = _ADVICE.get(name) or near(name, known) or "Write the check as a `command` assertion."
            raise Problem(f"the assertion type `{name}` has no equivalent", hint)
        if node["normalizeUnicode"].value:
            raise Problem("`normalizeUnicode` has no equivalent", "Write the check as a `command` assertion.")
        value = self._value(node["value"])
        check = Check(self.config, node, name, value, self.variables, self.settings, self.tools, self.default_judge)
        assertion = known[name](check)
        if negated and assertion["type"] == "contains":
            assertion["type"] = "not_contains"
        elif negated:
            assertion["negate"] = True
        return assertion

    def _value(self, node: Node) -> Any:
        """Strings are rendered and files are read, also in a list. Nothing inside an object is."""
        value = self.config.value(node)
        if isinstance(value, list):
            return [self._scalar(item, node) for item in value]
        return self._scalar(value, node)

    def _scalar(self, value: Any, node: Node) -> Any:
        if is_file_reference(value):
            content = self.config.load(value)
            note_copy(self.config, node, self.config.find(value), "it is an assertion's value")
            return content.strip() if isinstance(content, str) else content
        return render(value, self.variables) if isinstance(value, str) else value

    def _code(self, node: Node, language: str, negated: bool) -> dict[str, Any]:
        """The adapter applies the threshold and the negation, because promptfoo's rules for them are its own."""
        value = node["value"].value
        if not isinstance(value, str) or value.startswith("package:"):
            raise Problem("this assertion's value is neither code nor a file", "Write it as a `command` assertion.")
        settings: dict[str, Any] = {}
        if is_file_reference(value) and is_code_reference(value):
            code = self.config.find_code(value)
            language = code.language
            settings["file"] = code_argument(self.config, code)
        else:
            settings["code"] = self._scalar(value, node)
        if node["threshold"].value is not None:
            settings["threshold"] = node["threshold"].value
        if negated:
            settings["negate"] = True
        if node["config"].value:
            settings["config"] = self.config.value(node["config"])
        return {"type": "command", **adapter_command(self.config, language, "assert"), "config": settings}


def group(assertions: list[dict[str, Any]], threshold: Node) -> dict[str, Any]:
    if threshold.value is None:
        return {"type": "group", "assertions": assertions}
    _mark_as_averaged(assertions)
    return {"type": "group", "threshold": percent(threshold), "assertions": assertions}


def _mark_as_averaged(assertions: list[dict[str, Any]]) -> None:
    """The adapter then refuses a negative score. To count it as 0 would raise the group's mean."""
    for assertion in assertions:
        if assertion["type"] == "command":
            assertion["config"]["averaged"] = True
        _mark_as_averaged(assertion.get("assertions", []))
