"""A constant of a Python file, which is parsed and never run."""

import ast
import inspect
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import well_formed
from promptjury.syntax.nodes import Node

Scope = Mapping[str, list[ast.stmt]]
"""For each name, the statements that set or change it."""

_TIDIERS: dict[str, Any] = {"dedent": textwrap.dedent, "cleandoc": inspect.cleandoc}
_MUTATORS = {"append", "extend", "insert", "update", "pop", "remove", "clear", "setdefault", "sort", "reverse"}
_STEP_CHARACTERS = 100
"""What a step of evaluation is charged, so that a chain of empty strings ends too."""


def read_constant(code: str, path: str, steps: list[str]) -> tuple[Node, list[str]]:
    """The value that the steps lead to or into, and the steps that are left."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        source = Source(path, getattr(error, "lineno", 1) or 1)
        raise Problem(f"this is not valid Python: {getattr(error, 'msg', error)}", "Mend it.", source) from None
    top = _scope(module.body)
    for statement in ast.walk(module):
        if isinstance(statement, ast.Global):
            for name in top.keys() & statement.names:
                top[name].append(statement)
    body, (name, *steps) = module.body, steps
    while steps and (owner := next((s for s in body if isinstance(s, ast.ClassDef) and s.name == name), None)):
        body, (name, *steps) = owner.body, steps
    reader = _Reader(path, top)
    node, scope = reader.assigned(name, top if body is module.body else _scope(body))
    while steps and (entry := _entry(node, steps[0])):  # the dict's other values need not be constants
        node, steps = entry, steps[1:]
    source = Source(path, node.lineno)
    try:
        return Node(reader.evaluate(node, scope), source), steps
    except RecursionError:
        raise Problem(f"`{name}` is built from too long a chain", "Write it as one string.", source) from None


def _scope(body: list[ast.stmt]) -> dict[str, list[ast.stmt]]:
    scope = defaultdict(list)
    for statement in body:
        for name in _names_changed(statement):
            scope[name].append(statement)
    return dict(scope)


def _names_changed(statement: ast.stmt) -> Iterator[str]:
    pending: list[ast.AST] = [statement]
    while pending:
        match node := pending.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.AnnAssign(value=None):
                continue
            case ast.Name(ctx=ast.Store()):
                yield node.id
            case ast.alias():
                yield node.asname or node.name
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute():
                if isinstance(node, ast.Subscript) or node.attr in _MUTATORS:
                    yield from (each.id for each in [_base(node.value)] if isinstance(each, ast.Name))
        pending += ast.iter_child_nodes(node)


def _base(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Subscript):
        node = node.value
    return node


def _entry(node: ast.expr, key: str) -> ast.expr | None:
    if not (isinstance(node, ast.Dict) and all(isinstance(each, ast.Constant) for each in node.keys)):
        return None
    return {getattr(each, "value", None): value for each, value in zip(node.keys, node.values, strict=True)}.get(key)


class _Reader:
    def __init__(self, path: str, top: Scope) -> None:
        self._path, self._top = path, top
        self._room = limits.RENDERED_CHARACTERS

    def assigned(self, name: str, scope: Scope) -> tuple[ast.expr, Scope]:
        """The name's value, and the scope in which that is read."""
        match scope.get(name):
            case None:
                raise Problem(f"`{self._path}` has no constant `{name}`", suggest(name, scope))
            case [ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=ast.expr() as value)]:
                return value, scope
        message = f"`{name}` is not assigned just once here, so its text depends on running the code"
        raise Problem(message, "Make it a constant of this file.", Source(self._path, scope[name][-1].lineno))

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        self._spend(_STEP_CHARACTERS, node)
        match node:
            case ast.Constant(value=str() as string):
                self._spend(len(string), node)
                return well_formed(string)
            case ast.Constant(value=int() | float() | None as value) if not value or value < 1e100:
                return value
            case ast.Name(id=name) if name in scope or name in self._top:
                return self.evaluate(*self.assigned(name, scope if name in scope else self._top))
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self.evaluate(item, scope) for item in items]
            case ast.Dict(keys=keys, values=values) if all(keys):
                pairs = zip(keys, values, strict=True)
                return {str(self.evaluate(key, scope)): self.evaluate(value, scope) for key, value in pairs if key}
            case ast.BinOp(op=ast.Add(), left=left, right=right):
                return self._text(left, scope) + self._text(right, scope)
            case ast.JoinedStr(values=parts):
                return "".join([self._text(part, scope) for part in parts])
            case ast.FormattedValue(value=part, conversion=-1, format_spec=None):
                return self._text(part, scope)
            case ast.Call(func=ast.Attribute(value=text, attr="strip" | "lstrip" | "rstrip" as method), args=[]):
                return getattr(self._text(text, scope), method)()
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[text]) if name in _TIDIERS:
                return _TIDIERS[name](self._text(text, scope))
        raise self._computed(node)

    def _text(self, node: ast.expr, scope: Scope) -> str:
        if not isinstance(text := self.evaluate(node, scope), str):
            raise self._computed(node)
        return text

    def _spend(self, size: int, node: ast.expr) -> None:
        self._room -= size
        if self._room < 0:
            message = f"the constant expands past {limits.size(limits.RENDERED_CHARACTERS)}"
            raise Problem(message, "Write it as one string.", Source(self._path, node.lineno))

    def _computed(self, node: ast.expr) -> Problem:
        hint = "Use a plain string, with `syntax: format` for {variables}; or test the code as a `python` target."
        source = Source(self._path, node.lineno, node.col_offset + 1)
        return Problem("this value is computed when the code runs", hint, source)
