"""Finding out that the user's code is not there, without running any of it."""

import os
import re
from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec

from promptjury.common.problems import Problem
from promptjury.providers.applications.functions import Function
from promptjury.providers.applications.workdir import Workdir

_INTERPRETER = re.compile(r"(.*/)?(python[\d.]*|node|ruby|bash|sh)")
_SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".rb", ".sh")


def missing_command(subject: str, command: Sequence[str], workdir: Workdir) -> Problem | None:
    """`subject` begins the message, such as "the provider `rag`"."""
    program, *arguments = command
    folder = workdir.cwd or "the project root"
    if not workdir.find_program(program):
        hint = f"Install it, or give its path from {folder} and make it executable."
        return Problem(f"{subject} runs `{program}`, which is not found", hint)
    if not arguments or not _INTERPRETER.fullmatch(program):
        return None
    script = arguments[0]
    if script.endswith(_SCRIPT_SUFFIXES) and not os.path.lexists(workdir.folder / script):
        return Problem(f"{subject} runs {script}, which does not exist", f"Give its path from {folder}.")
    return None


def missing_function(subject: str, function: str, workdir: Workdir) -> Problem | None:
    if workdir.python or workdir.codebase.checkout:
        return None  # Only that interpreter, in that folder, knows its import path.
    module = function.partition(":")[0]
    if _module_exists(module, Function(function, workdir).import_path()):
        return None
    hint = f"Name it from {workdir.cwd or 'the project root'}: `{module}` would be {module.replace('.', '/')}.py."
    return Problem(f"{subject} needs the module `{module}`, which is not found", hint)


def _module_exists(module: str, folders: list[str]) -> bool:
    top_level, *submodules = module.split(".")
    try:
        spec = PathFinder.find_spec(top_level, folders) or find_spec(top_level)
    except ValueError:
        return False
    for name in submodules:
        if spec is None:
            break
        spec = PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    return spec is not None
