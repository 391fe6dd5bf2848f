"""Importing the modules that register custom metrics and reporters."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from importlib import import_module
from importlib.metadata import entry_points
from runpy import run_path

from promptjury.common.problems import Problem, Source
from promptjury.project.project import CONFIG, Project

GROUP = "promptjury.plugins"


@cache
def load_installed_plugins() -> None:
    for entry_point in entry_points(group=GROUP):
        _load(entry_point.name, entry_point.load, None)


def load_plugins(project: Project) -> None:
    load_installed_plugins()
    if project.config.plugins and str(project.root) not in sys.path:
        sys.path.append(str(project.root))  # It goes last, so that no file of the repository hides a library.
    for index, name in enumerate(project.config.plugins):
        _load(name, partial(_import_plugin, project, name), project.node["plugins"][index].source)


def _import_plugin(project: Project, name: str) -> object:
    if name.endswith(".py"):
        path = project.files.find(name, project.path(CONFIG))
        return run_path(str(project.files.top / path))
    return import_module(name)


def _load(name: str, load: Callable[[], object], source: Source | None) -> None:
    try:
        with redirect_stdout(sys.stderr):  # Standard output may be a JSON report.
            load()
    except Problem as problem:
        raise Problem(problem.message, problem.hint, source) from None
    except (Exception, SystemExit) as error:
        message = f"the plugin `{name}` cannot be loaded: {type(error).__name__}: {error}"
        raise Problem(message, "Fix it, or install what it imports.", source) from None
