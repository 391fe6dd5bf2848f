"""Turns a promptfoo provider that is a script or a URL into an entry of promptjury.yaml."""

import posixpath
import re
import shlex
from typing import Any
from urllib.parse import urlsplit

from promptjury.authoring.convert.conversion import CONVERT_AGAIN, slug
from promptjury.authoring.convert.promptfoo.adapters import adapter_command, code_argument, options_argument
from promptjury.authoring.convert.promptfoo.config import Config, is_code_reference, is_file_reference
from promptjury.authoring.convert.promptfoo.models import timeout_key
from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node

_HTTP_KEYS = {"url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser"}
_PATH_INTO_JSON = re.compile(r"json((?:\??\.[A-Za-z_]\w*|\[\d+\])+)")
_SIMPLE_TAG = re.compile(r"\{\{\s*[\w.]+\s*\}\}")
_ADAPTER_TAG = re.compile(r"\{\{\s*[\w.]+\s*(\|\s*(dump|safe|trim|urlencode)\s*)*\}\}")


def is_application(provider_id: str) -> bool:
    if provider_id in ("echo", "http", "https") or is_code_reference(provider_id):
        return True
    return provider_id.startswith(("exec:", "http://", "https://", "{{"))


def add_application(
    config: Config, node: Node, provider_id: str, label: str, settings: dict[str, Any], *, plain_text: bool
) -> str:
    """Gives the name of its entry. `plain_text` says that every prompt and variable is text, and none is JSON."""
    if provider_id == "echo":
        name = "echo"
        entry = _command_entry(config, "python", "echo")
    elif provider_id.startswith("exec:"):
        words = _split_command(provider_id.removeprefix("exec:"))
        name = posixpath.basename(words[-1])
        options = {"id": provider_id, "command": words, "config": settings}
        entry = _command_entry(config, "python", "exec", *options_argument(options))
    elif provider_id in ("http", "https") or provider_id.startswith(("http://", "https://", "{{")):
        request = {"url": provider_id, **settings}
        name = urlsplit(as_text(request["url"])).hostname or "http"
        entry = _http_entry(config, node, request, plain_text=plain_text)
    else:
        code = config.find_code(provider_id.removeprefix("python:"))
        name = posixpath.basename(code.path).partition(".")[0]
        if code.language == "python":
            settings = config.value(Node(settings, node.source), read_files=True)
        options = {"id": provider_id, "label": label, "config": settings}
        entry = _command_entry(
            config, code.language, "provider", code_argument(config, code), *options_argument(options)
        )
        if code.language == "python" and settings.get("pythonExecutable"):
            entry["command"][0] = settings["pythonExecutable"]
    return config.conversion.add_provider(f"{slug(label or name) or 'my'}-app", entry | timeout_key(settings))


def _command_entry(config: Config, language: str, job: str, *arguments: str) -> dict[str, Any]:
    # promptfoo makes four calls at a time, and each call here may start a process.
    return {"type": "command", **adapter_command(config, language, job, *arguments), "concurrency": 4}


def _split_command(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError:
        words = []
    if not words:
        raise Problem(f"`{command}` is not a command", CONVERT_AGAIN)
    return words


def _http_entry(config: Config, node: Node, request: dict[str, Any], *, plain_text: bool) -> dict[str, Any]:
    """An `http` entry where that sends and reads the same, and otherwise the JavaScript adapter."""
    for key in sorted(request.keys() - _HTTP_KEYS - {"timeout", "maxRetries"}):
        hint = "Set it up in the provider's entry in promptjury.yaml, or call the service from a `command`."
        config.conversion.add_todo(node, f"the HTTP setting `{key}` was not carried over", hint)
    if request["url"] in ("http", "https"):
        raise Problem("this HTTP provider has no `url`", "Add an `http` entry for it to promptjury.yaml.")
    parser = as_text(request.get("transformResponse") or request.get("responseParser") or "").strip()
    sent = {key: request[key] for key in ("url", "method", "headers", "queryParams", "body") if key in request}
    sent = config.value(Node(sent, node.source), read_files=True)
    sent["method"] = as_text(sent.get("method", "GET")).upper()
    path = _PATH_INTO_JSON.fullmatch(parser)

    is_json_request = isinstance(sent.get("body"), dict) and sent["method"] != "GET" and "queryParams" not in sent
    if plain_text and path and is_json_request and not _has_other_tags(sent, _SIMPLE_TAG):
        output_path = ".".join(re.findall(r"\w+", path[1]))
        return {"type": "http", **sent, "output_path": output_path}
    if _has_other_tags(sent, _ADAPTER_TAG):
        hint = "Add an `http` entry for it to promptjury.yaml. The templates there are Jinja."
        raise Problem("this provider's request has a template with more in it than variables", hint)
    if is_file_reference(parser):
        sent["transformResponse"] = {"file": code_argument(config, config.find_code(parser))}
    elif parser:
        sent["transformResponse"] = {"code": parser}
    return _command_entry(config, "javascript", "http", *options_argument(sent))


def _has_other_tags(request: dict[str, Any], allowed: re.Pattern[str]) -> bool:
    rest = allowed.sub("", as_text(request))
    return "{{" in rest or "{%" in rest
