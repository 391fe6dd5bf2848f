"""The commands that run the user's JavaScript and Python through the adapters in templates/adapters."""

import json
import posixpath
from typing import Any

from promptjury.authoring.convert.promptfoo.config import Code, Config

_ADAPTERS = {"javascript": ("node", "promptfoo_adapter.mjs"), "python": ("python3", "promptfoo_adapter.py")}


def adapter_command(config: Config, language: str, job: str, *arguments: str) -> dict[str, Any]:
    """The keys that start an adapter. It works in the config's folder, as promptfoo usually does."""
    conversion = config.conversion
    program, adapter = _ADAPTERS[language]
    conversion.adapters.add(adapter)
    conversion.note(
        config.root,
        f"the suite runs code with `{program}`, which must be able to import what that code imports",
        "In GitHub Actions, install those packages and then run `promptjury github` in a plain step.",
    )
    script = conversion.from_root(f"{conversion.out}/adapters/{adapter}")
    return {"command": [program, script, job, conversion.from_root(config.folder), *arguments], "persistent": True}


def code_argument(config: Config, code: Code) -> str:
    """FILE or FILE:FUNCTION, relative to the config's folder."""
    path = posixpath.relpath(code.path, config.folder)
    return f"{path}:{code.function}" if code.function else path


def options_argument(options: dict[str, Any]) -> list[str]:
    given = {key: value for key, value in options.items() if value}
    return [json.dumps(given, ensure_ascii=False)] if given else []
