"""Reads a constant of a Python file. The file is parsed, and never run."""

import ast
import inspect
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from promptjury.common import limits
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import well_formed
from promptjury.syntax.nodes import Node

Scope = Mapping[str, list[ast.stmt]]
"""For each name, the statements that set or change it."""

_TEXT_FUNCTIONS: dict[str, Callable[[str], str]] = {"dedent": textwrap.dedent, "cleandoc": inspect.cleandoc}
_MUTATING_METHODS = {"append", "extend", "insert", "update", "pop", "remove", "clear", "setdefault", "sort", "reverse"}
_CHARACTERS_FOR_A_STEP = 100
"""Each step of evaluation counts as this much text, so that a chain of empty strings reaches the limit too."""
_LARGEST_NUMBER = 1e100
_USE_CODE = "To run code that builds the prompt, name a function under `prompt.function`."


def read_constant(code: str, path: str, steps: list[str]) -> tuple[Node, list[str]]:
    """Follows a dotted path through classes, a constant and its dict. Gives the value, and the steps that are left."""
    module = _parse(code, path)
    evaluator = _Evaluator(path, _module_scope(module))
    name, *steps = steps
    scope = evaluator.module_scope
    body = module.body
    while steps and (owner := _class_named(name, body)):
        body = owner.body
        scope = _scope(body)
        name = steps.pop(0)
    expression = evaluator.assigned(name, scope)
    while steps and (entry := _dict_entry(expression, steps[0])):  # the dict's other values need not be constants
        expression = entry
        steps.pop(0)
    source = Source(path, expression.lineno)
    try:
        return Node(evaluator.evaluate(expression, scope), source), steps
    except RecursionError:
        raise Problem(f"`{name}` is built from too long a chain", "Write it as one string.", source) from None


def _parse(code: str, path: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        source = Source(path, getattr(error, "lineno", None) or 1)
        raise Problem(f"this is not valid Python: {getattr(error, 'msg', error)}", "Correct it.", source) from None


def _class_named(name: str, body: list[ast.stmt]) -> ast.ClassDef | None:
    return next((each for each in body if isinstance(each, ast.ClassDef) and each.name == name), None)


def _module_scope(module: ast.Module) -> Scope:
    """A function that declares a name `global` may change it."""
    scope = _scope(module.body)
    for statement in ast.walk(module):
        if isinstance(statement, ast.Global):
            for name in scope.keys() & statement.names:
                scope[name].append(statement)
    return scope


def _scope(body: list[ast.stmt]) -> dict[str, list[ast.stmt]]:
    scope = defaultdict(list)
    for statement in body:
        for name in _names_changed(statement):
            scope[name].append(statement)
    return dict(scope)


def _names_changed(statement: ast.stmt) -> Iterator[str]:
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.AnnAssign(value=None):
                continue
            case ast.Name(ctx=ast.Store()):
                yield node.id
            case ast.alias():
                yield node.asname or node.name
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield from _container_name(node.value)
            case ast.Attribute() if node.attr in _MUTATING_METHODS:
                yield from _container_name(node.value)
        pending += ast.iter_child_nodes(node)


def _container_name(node: ast.expr) -> Iterator[str]:
    """The `A` of `A` or of `A[x][y]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    if isinstance(node, ast.Name):
        yield node.id


def _dict_entry(node: ast.expr, key: str) -> ast.expr | None:
    """The value under a key of a dict whose keys are all literals."""
    if not isinstance(node, ast.Dict):
        return None
    entries = {}
    for written, value in zip(node.keys, node.values, strict=True):
        if not isinstance(written, ast.Constant):
            return None
        entries[written.value] = value
    return entries.get(key)


class _Evaluator:
    def __init__(self, path: str, module_scope: Scope) -> None:
        self.module_scope = module_scope
        self._path = path
        self._characters_left = limits.RENDERED_CHARACTERS

    def assigned(self, name: str, scope: Scope) -> ast.expr:
        """The expression that is assigned to the name."""
        match scope.get(name):
            case None:
                raise Problem(f"`{self._path}` has no constant `{name}`", suggest(name, scope) or _USE_CODE)
            case [ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=ast.expr() as value)]:
                return value
        message = f"`{name}` is imported or changed here, so its text depends on running the code"
        hint = f"Assign it just once in this file. {_USE_CODE}"
        raise Problem(message, hint, Source(self._path, scope[name][-1].lineno))

    def evaluate(self, node: ast.expr, scope: Scope) -> Any:
        self._spend(_CHARACTERS_FOR_A_STEP, node)
        match node:
            case ast.Constant(value=str() as string):
                self._spend(len(string), node)
                return well_formed(string)
            case ast.Constant(value=int() | float() | None as value) if not value or value < _LARGEST_NUMBER:
                return value
            case ast.Name(id=name) if name in scope or name in self.module_scope:
                home = scope if name in scope else self.module_scope
                return self.evaluate(self.assigned(name, home), home)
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
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=[text]) if name in _TEXT_FUNCTIONS:
                return _TEXT_FUNCTIONS[name](self._text(text, scope))
        raise self._computed(node)

    def _text(self, node: ast.expr, scope: Scope) -> str:
        text = self.evaluate(node, scope)
        if not isinstance(text, str):
            raise self._computed(node)
        return text

    def _spend(self, characters: int, node: ast.expr) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            message = f"the constant expands to more than {limits.size(limits.RENDERED_CHARACTERS)}"
            raise Problem(message, "Write it as one string.", Source(self._path, node.lineno))

    def _computed(self, node: ast.expr) -> Problem:
        hint = f"Use a plain string, with `syntax: format` for {{variables}}. {_USE_CODE}"
        source = Source(self._path, node.lineno, node.col_offset + 1)
        return Problem("this value is only known when the code runs", hint, source)
