"""What promptfoo does to a reply before an assertion sees it, as that assertion's `transform`."""

from typing import Any

from promptjury.authoring.convert.promptfoo.adapters import adapter_command, code_argument
from promptjury.authoring.convert.promptfoo.config import Config, is_code_reference, is_file_reference
from promptjury.common.problems import Problem

Step = dict[str, str]
"""One of {"code": JAVASCRIPT}, {"file": PATH} and {"read": "tool_calls" or "json"}, as the adapters take it."""


def transform_steps(config: Config, transform: Any) -> list[Step]:
    if not transform:
        return []
    if not isinstance(transform, str) or (is_file_reference(transform) and not is_code_reference(transform)):
        raise Problem("this transform is neither code nor a file of code", "Write it in CEL, as `transform`.")
    if is_file_reference(transform):
        return [{"file": code_argument(config, config.find_code(transform))}]
    return [{"code": transform}]


def transform_key(config: Config, steps: list[Step], *, as_text: bool) -> dict[str, Any]:
    """`as_text` is for an assertion that reads text: promptfoo gives it any other value as compact JSON."""
    if not steps:
        return {}
    if steps == [{"code": "output.trim()"}]:
        return {"transform": "output.trim()"}
    languages = {"python" if ".py" in step.get("file", "") else "javascript" for step in steps}
    if len(languages) > 1:
        raise Problem("the output goes through both Python and JavaScript", "Join the transforms in one of them.")
    settings: dict[str, Any] = {"steps": steps}
    if not as_text:
        settings["keep_type"] = True
    return {"transform": {**adapter_command(config, languages.pop(), "transform"), "config": settings}}
