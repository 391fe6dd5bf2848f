"""Every library that the source imports is declared, and has the names that the source takes from it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from support.project import REPOSITORY

BROUGHT_BY_PYDANTIC = {"pydantic_core"}
OPTIONAL = {"pytest"}
"""Only pytest itself loads the plugin."""


def library_imports():
    """Each import statement of another project's module, wherever it stands, with that module's top-level name."""
    found = set()
    for file in (REPOSITORY / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = node.names[0].name if isinstance(node, ast.Import) else node.module or "promptjury"
                found.add((module.partition(".")[0], ast.unparse(node)))
    return sorted(each for each in found if each[0] not in {"promptjury", *sys.stdlib_module_names})


def normalized(name):
    return re.sub(r"[-_.]+", "-", name).lower()


@pytest.fixture(scope="module")
def imports():
    return library_imports()


def test_every_library_is_declared(imports):
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {normalized(re.match(r"[\w.-]+", requirement)[0]) for requirement in project["dependencies"]}
    providers = packages_distributions()
    libraries = {module for module, _ in imports} - BROUGHT_BY_PYDANTIC - OPTIONAL
    assert [name for name in libraries if declared.isdisjoint(map(normalized, providers.get(name, [])))] == []


def test_every_import_works(imports):
    assert len(imports) > 20
    for _, statement in imports:
        exec(statement, {})
