"""Runs Python that was written for promptfoo, unchanged. `promptjury convert` wrote this file.

    python3 promptfoo_adapter.py JOB FOLDER [FILE[:FUNCTION]] [OPTIONS]

It works in FOLDER. It reads one JSON request a line, and prints one JSON answer a line.
"""

import asyncio
import dataclasses
import importlib.util
import inspect
import json
import math
import os
import re
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

RENAMED_VARIABLES = ("id", "messages", "documents", "assertions", "metadata")


# Loading the user's code


@cache
def load_module(file):
    path = Path(file).resolve()
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    spec.loader.exec_module(module)
    return module


def load(reference, usual_name):
    file, _, name = reference.partition(":")
    found = load_module(file)
    for step in (name or usual_name).split("."):
        found = getattr(found, step)
    return found


@cache
def compile_inline(code):
    """One line is an expression. More lines are the body of a function."""
    body = code if "\n" in code else f"return {code}"
    names = {"json": json, "math": math}
    exec("def main(output, context):\n" + textwrap.indent(body, "    "), names)
    return names["main"]


@cache
def event_loop():
    return asyncio.new_event_loop()


def call(function, *arguments):
    result = function(*arguments)
    if inspect.isawaitable(result):
        result = event_loop().run_until_complete(result)
    return dataclasses.asdict(result) if dataclasses.is_dataclass(result) else result


# From promptjury's requests to what promptfoo's functions are given


def variables_of(fields):
    variables = {name: value for name, value in fields.items() if name not in (*RENAMED_VARIABLES, "newline_after")}
    for name in RENAMED_VARIABLES:
        if f"var_{name}" in variables:
            variables[name] = variables.pop(f"var_{name}")
    return variables


def prompt_of(request):
    """promptfoo passes a conversation as JSON text."""
    turns = request.get("messages") or []
    if len(turns) == 1 and turns[0]["role"] == "user":
        return turns[0]["content"]
    if not turns:
        return request.get("prompt") or ""
    return json.dumps(turns, indent=2, ensure_ascii=False)


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def output_of(request):
    """An application's output that is not text travels as JSON, and its metadata says so."""
    output = request["output"]
    is_structured = request["response"]["metadata"].get("output_is_json") and not request["config"].get("transformed")
    return json.loads(output) if is_structured and isinstance(output, str) else output


def metadata_of(request):
    """After a conversation with a simulated user, promptfoo's metadata holds the turns."""
    response = request["response"]
    if not request["config"].get("conversation"):
        return response["metadata"]
    turns = [turn for turn in response["messages"] if turn["role"] in ("user", "assistant")]
    return {**response["metadata"], "messages": [{"role": turn["role"], "content": turn["content"]} for turn in turns]}


def context_of(request):
    fields = request["case"]
    variables = variables_of(fields)
    response = request["response"]
    usage = {"prompt": response.get("input_tokens") or 0, "completion": response.get("output_tokens") or 0}
    return {
        "vars": variables,
        "prompt": prompt_of(request),
        "test": {"vars": variables, "description": fields.get("description"), "metadata": fields.get("metadata", {})},
        "config": request["config"].get("config", {}),
        "metadata": metadata_of(request),
        "provider": {"id": request.get("provider"), "label": request.get("provider")},
        "providerResponse": {
            "output": output_of(request),
            "metadata": metadata_of(request),
            "tokenUsage": {**usage, "total": sum(usage.values())},
            "cost": response.get("cost_usd"),
        },
    }


def parsed_if_json(text):
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return value if isinstance(value, (dict, list)) else text


def fill(value, variables):
    """Fills in each `{{name}}`, in every string of the value."""
    if isinstance(value, str):
        return re.sub(r"\{\{\s*(\w+)\s*\}\}", lambda tag: as_text(variables.get(tag[1], "")), value)
    if isinstance(value, list):
        return [fill(item, variables) for item in value]
    if isinstance(value, dict):
        return {key: fill(item, variables) for key, item in value.items()}
    return value


# From what promptfoo's functions return to promptjury's answers


def verdict_of(result, config):
    threshold = config.get("threshold")
    negate = config.get("negate", False)
    if isinstance(result, str):
        result = json.loads(result.lower() if result.lower() in ("true", "false") else result)
    reason = f"The code returned {result!r}."
    if isinstance(result, bool):
        passed = result
        score = float(result != negate)
    elif isinstance(result, dict):
        passed = result.get("pass", result.get("pass_"))
        if not isinstance(passed, bool):
            raise TypeError(f"it must return a bool, a number or a dict with `pass`, not {result!r}")
        score = float(result.get("score", passed))
        passed = passed and (threshold is None or score >= threshold)
        reason = str(result.get("reason") or reason)
    else:
        score = float(result)
        passed = score > 0 if threshold is None else score >= threshold
    if not math.isfinite(score):
        raise ValueError("its score is not a number")
    if config.get("averaged") and score < 0:
        return {"error": f"The score {score:g} is below 0, so it cannot be averaged with others."}
    return {"passed": passed != negate, "score": min(max(score * 100, 0), 100), "reason": reason}


def application_answer(response):
    if not isinstance(response, dict):
        return {"error": f"The provider must return a dict with `output` or `error`, not {response!r}."}
    if response.get("error") or response.get("output") is None:
        return {"error": as_text(response.get("error") or "The provider gave no output.")}
    answer = {"output": as_text(response["output"]), "metadata": dict(response.get("metadata") or {})}
    if not isinstance(response["output"], str):
        answer["metadata"]["output_is_json"] = True
    if response.get("cost") is not None:
        answer["cost_usd"] = response["cost"]
    usage = response.get("tokenUsage")
    if usage:
        answer["usage"] = {"input_tokens": usage.get("prompt") or 0, "output_tokens": usage.get("completion") or 0}
    return answer


# The jobs


def run_assertion(request):
    config = request["config"]
    check = load(config["file"], "get_assert") if "file" in config else compile_inline(config["code"])
    try:
        result = call(check, output_of(request), context_of(request))
        return verdict_of(result, config)
    except Exception as error:  # Code that raises on an output, as json.loads does, fails that output.
        return {"passed": False, "score": 0, "reason": f"The code raised {type(error).__name__}: {error}"}


def run_transform(request):
    output = output_of(request)
    for step in request["config"]["steps"]:
        if step.get("read") == "json":
            output = parsed_if_json(output)
        else:
            output = call(load(step["file"], "get_transform"), output, context_of(request))
        if output is None:
            raise ValueError("the transform returned nothing")
    return {"output": output if request["config"].get("keep_type") else as_text(output)}


def run_prompt(fields, reference, options="{}"):
    variables = variables_of(fields)
    with_newlines = {name: variables[name] + "\n" for name in fields.get("newline_after", ())}
    context = {"vars": {**variables, **with_newlines}, "provider": {}, "config": {}, **json.loads(options)}
    if ":" in reference:
        result = call(load(reference, ""), context)
    else:
        result = run_program([sys.executable, reference, json.dumps(context)]).removesuffix("\n")
    if isinstance(result, dict) and result.get("config"):
        raise ValueError("the prompt function returns a `config`. Move it to the suite's `prompt.parameters`.")
    if isinstance(result, dict) and "prompt" in result:
        result = result["prompt"]
    filled = fill(parsed_if_json(result) if isinstance(result, str) else result, variables)
    return filled if isinstance(filled, (str, list)) else json.dumps(filled, indent=2, ensure_ascii=False)


def provider_arguments(request, options):
    prompt = prompt_of(request)
    variables = variables_of(request["variables"])
    settings = {"config": {}, **json.loads(options)}
    settings["config"]["basePath"] = str(Path.cwd())
    return prompt, settings, {"vars": variables, "prompt": {"raw": prompt}, "test": {"vars": variables}}


def run_provider(request, reference, options="{}"):
    return application_answer(call(load(reference, "call_api"), *provider_arguments(request, options)))


def run_exec(request, options):
    prompt, settings, context = provider_arguments(request, options)
    command = settings.pop("command")
    return {"output": run_program([*command, prompt, json.dumps(settings), json.dumps(context)]).strip()}


def run_echo(request):
    return {"output": prompt_of(request)}


def run_program(command):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
    if result.returncode != 0 or (result.stderr.strip() and not result.stdout.strip()):
        raise RuntimeError(f"`{command[0]}` exited with {result.returncode}: {result.stderr[-1000:]}")
    return result.stdout


JOBS = {
    "assert": run_assertion,
    "transform": run_transform,
    "prompt": run_prompt,
    "provider": run_provider,
    "exec": run_exec,
    "echo": run_echo,
}


def main(job, folder, *arguments):
    os.chdir(folder)
    sys.path.insert(0, str(Path.cwd()))
    # Standard output carries the answers, so whatever the user's code prints goes to standard error.
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        try:
            answer = json.dumps(JOBS[job](json.loads(line), *arguments), default=str)
        except Exception as error:
            answer = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
