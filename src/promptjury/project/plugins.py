"""Importing the modules that register custom metrics and reporters."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from runpy import run_path

from promptjury.common.problems import Problem, Source
from promptjury.project.project import Project

GROUP = "promptjury.plugins"


@cache
def load_installed_plugins() -> None:
    for entry in entry_points(group=GROUP):
        _load(entry.name, entry.load, None)


def load_plugins(project: Project) -> None:
    load_installed_plugins()
    if project.config.plugins and str(project.root) not in sys.path:
        sys.path.append(str(project.root))  # last, so that a repository's files shadow no library
    for index, name in enumerate(project.config.plugins):
        source = project.node["plugins"][index].source
        _load(name, partial(_import, project, name, source.file), source)


def _import(project: Project, name: str, config: str) -> object:
    if name.endswith(".py"):
        return run_path(str(project.files.top / project.files.find(name, config)))
    return import_module(name)


def _load(name: str, load: Callable[[], object], source: Source | None) -> None:
    try:
        with redirect_stdout(sys.stderr):  # standard output may be JSON
            load()
    except Problem as problem:
        raise Problem(problem.message, problem.hint, source) from None
    except (Exception, SystemExit) as error:
        message = f"the plugin `{name}` cannot be loaded: {type(error).__name__}: {error}"
        raise Problem(message, "Mend it, or install what it imports.", source) from None
