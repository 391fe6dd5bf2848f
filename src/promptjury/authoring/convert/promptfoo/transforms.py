"""What promptfoo does to a reply before an assertion sees it, as that assertion's `transform`."""

from typing import Any

from promptjury.authoring.convert.promptfoo.adapters import adapter_command, code_argument
from promptjury.authoring.convert.promptfoo.config import Config, is_code_reference, is_file_reference
from promptjury.common.problems import Problem

Step = dict[str, str]
"""One change to the output, as the adapters take it: {"code": JAVASCRIPT}, {"file": PATH}, or one of these."""
READ_JSON = {"read": "json"}
READ_TOOL_CALLS = {"read": "tool_calls"}
READ_FUNCTION_CALL = {"read": "function_call"}
READ_CONVERSATION = {"read": "conversation"}
"""The suite's own `transform` takes this step, so no adapter has to."""


def transform_steps(config: Config, transform: Any) -> list[Step]:
    if not transform:
        return []
    if not isinstance(transform, str) or (is_file_reference(transform) and not is_code_reference(transform)):
        raise Problem("this transform is neither code nor a file of code", "Write it in CEL, as `transform`.")
    if is_file_reference(transform):
        return [{"file": code_argument(config, config.find_code(transform))}]
    return [{"code": transform}]


def _language(step: Step) -> str:
    file = step.get("file", "").partition(":")[0]
    return "python" if file.endswith(".py") else "javascript"


def transform_key(config: Config, steps: list[Step], *, as_text: bool) -> dict[str, Any]:
    """`as_text` is for an assertion that reads text: promptfoo gives it any other value as compact JSON."""
    follows_suite_transform = READ_CONVERSATION in steps
    steps = [step for step in steps if step != READ_CONVERSATION]
    if not steps:
        return {}
    if steps == [{"code": "output.trim()"}]:
        return {"transform": "output.trim()"}
    languages = {_language(step) for step in steps if step != READ_JSON} or {"javascript"}
    if len(languages) > 1:
        hint = "Write all of them in JavaScript, and convert again."
        raise Problem("a transform in Python cannot be combined with one in JavaScript, or with a model's tools", hint)
    settings: dict[str, Any] = {"steps": steps}
    if follows_suite_transform:
        settings["transformed"] = True
    if not as_text:
        settings["keep_type"] = True
    return {"transform": {**adapter_command(config, languages.pop(), "transform"), "config": settings}}
