"""Prompt text, read where production keeps it: a whole file, a key in YAML or JSON, or a Python constant."""

import ast
import inspect
import re
import textwrap
from typing import Any

from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import MISSING, dig
from promptjury.workspace.nodes import Node
from promptjury.workspace.project import Project

STRUCTURED = (".json", ".yaml", ".yml")

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?:(?:#.*\n|\n)*[\w-]+:(?:.*\n)*?)?---[ \t]*(?:\n+|\Z)")
_TIDIERS: dict[str, Any] = {"dedent": textwrap.dedent, "cleandoc": inspect.cleandoc}


def read_text(project: Project, path: str, select: str | None) -> Node:
    """A text, or with `select` whatever stands there."""
    if select is None:
        text = project.files.text(path)
        front = _FRONT_MATTER.match(text) if path.lower().endswith((".md", ".markdown", ".mdx")) else None
        start = front.end() if front else 0
        return Node(text[start:], Source(path, text.count("\n", 0, start) + 1))
    if path.lower().endswith(".py"):
        return _constant(project.files.text(path), path, select)
    if not path.lower().endswith(STRUCTURED):
        raise Problem("`select` reads YAML, JSON and Python files", "Remove it to use the whole file.")
    return _walk(project.parse(path), select.split("."))


def _walk(node: Node, steps: list[str]) -> Node:
    for step in steps:
        if dig(node.value, step) is MISSING:
            hint = suggest(step, node.value) if isinstance(node.value, dict) else "Check the dotted path."
            raise Problem(f"`{node.source.file}` has nothing at `{step}`", hint)
        node = node[int(step) if isinstance(node.value, list) else step]
    return node


def _constant(code: str, path: str, select: str) -> Node:
    """The file is parsed, never run."""
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Problem(
            f"this is not valid Python: {error}", "Mend it.", Source(path, getattr(error, "lineno", 1) or 1)
        ) from None
    name, *steps = select.split(".")
    while steps and (owner := next((s for s in body if isinstance(s, ast.ClassDef) and s.name == name), None)):
        body, name, steps = owner.body, steps[0], steps[1:]
    constants = _Constants(body, path)
    return _walk(Node(constants.value(name), Source(path, constants.assigned(name).lineno)), steps)


class _Constants:
    def __init__(self, body: list[ast.stmt], path: str) -> None:
        self._path = path
        self._reading: set[str] = set()
        self._assignments: dict[str, list[ast.stmt]] = {}
        for statement in body:
            if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                for node in ast.walk(statement):
                    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                        self._assignments.setdefault(node.id, []).append(statement)

    def assigned(self, name: str) -> ast.expr:
        match self._assignments.get(name):
            case None:
                raise Problem(f"`{self._path}` has no constant `{name}`", suggest(name, self._assignments))
            case [ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=ast.expr() as value)]:
                return value
        source = Source(self._path, self._assignments[name][-1].lineno)
        raise Problem(
            f"`{name}` is not assigned just once, so its text depends on running the code",
            "Make it a constant.",
            source,
        )

    def value(self, name: str) -> Any:
        if name in self._reading or len(self._reading) > 4:
            raise Problem(f"`{name}` is built from too long a chain of constants", "Write it as one string.")
        self._reading.add(name)
        value = self._evaluate(self.assigned(name))
        self._reading.remove(name)
        return value

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=str() | int() | float() | None as value):
                return value
            case ast.Name(id=name) if name in self._assignments:
                return self.value(name)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self._evaluate(item) for item in items]
            case ast.Dict(keys=keys, values=values) if all(keys):
                return {
                    str(self._evaluate(key)): self._evaluate(value)
                    for key, value in zip(keys, values, strict=True)
                    if key
                }
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                return self._text(left) + self._text(right)
            case ast.Call(func=ast.Attribute(value=text, attr="strip" | "lstrip" | "rstrip" as method), args=[]):
                return getattr(self._text(text), method)()
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[text]) if name in _TIDIERS:
                return _TIDIERS[name](self._text(text))
        raise self._computed(node)

    def _text(self, node: ast.expr) -> str:
        if not isinstance(text := self._evaluate(node), str):
            raise self._computed(node)
        return text

    def _computed(self, node: ast.expr) -> Problem:
        hint = "Use a plain string, with `syntax: format` for {variables}; or test the code as a `python` target."
        return Problem(
            "this value is computed when the code runs", hint, Source(self._path, node.lineno, node.col_offset + 1)
        )
