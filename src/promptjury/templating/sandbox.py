"""Jinja2's sandbox, with bounds on time and memory.

Each value that a template builds is weighed, and whatever can build much from little is estimated beforehand.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from time import thread_time
from types import GeneratorType
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes, pass_context
from jinja2.filters import FILTERS
from jinja2.runtime import Context, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from promptjury.common import limits
from promptjury.templating.templates import TemplateOverrun, check_size, joined

_NUMBERS = re.compile(r"\d{1,12}")
_FIELD = re.compile(r"\{[^{}]*+|%(?:\([^()]*+\))?[^a-zA-Z%]*+")
_NESTED_FIELD = re.compile(r"\{[^{}]++\{")
_REFUSED_METHODS = {"encode", "expandtabs", "format_map", "fromkeys", "to_bytes", "translate"}
_REFUSED_FILTERS = {"random", "pprint", "striptags", "urlize", "xmlattr"}
"""A prompt that differs each time can be neither cached nor compared; the others have no bound on their time."""


@dataclass(slots=True)
class _Budget:
    deadline: float
    room: int


_budget: ContextVar[_Budget] = ContextVar("budget")


def start_budget() -> None:
    _budget.set(_Budget(thread_time() + limits.TEMPLATE_SECONDS, limits.TEMPLATE_WORK))


def _spend(size: int) -> None:
    check_size(size)
    budget = _budget.get()
    budget.room -= size
    if budget.room < 0:
        raise TemplateOverrun(f"the template builds over {limits.size(limits.TEMPLATE_WORK)} in all", "Simplify it.")
    if thread_time() > budget.deadline:
        raise TemplateOverrun(f"the template takes over {limits.TEMPLATE_SECONDS:g} s", "Simplify its loops.")


def _weight(value: Any) -> int:
    """About its length as text, where a part that it holds twice counts twice."""
    size, pending = 0, [value]
    while pending and size <= limits.RENDERED_CHARACTERS:
        if isinstance(each := pending.pop(), str):
            size += len(each)
        elif isinstance(each, dict | list | tuple | MappingView | range):
            size += 8 * len(each)
            pending += [*each, *each.values()] if isinstance(each, dict) else each  # type: ignore[arg-type]
        elif isinstance(each, int):
            size += each.bit_length() // 3
    return size


def _weighed(value: Any) -> Any:
    if isinstance(value, GeneratorType):
        return _weighed_lazily(value)
    _spend(_weight(value))
    return value


def _weighed_lazily(items: Iterator[Any]) -> Iterator[Any]:
    size = 0
    for item in items:
        _spend(weight := _weight(item) + 8)
        check_size(size := size + weight)
        yield item


def _timed(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _spend(0)
        yield item


def _growth(name: str, subject: Any, arguments: list[Any]) -> int:
    """Roughly the most that a filter or method of this name can build."""
    number = max((abs(each) for each in arguments if isinstance(each, int)), default=0)
    longest = max((len(each) for each in arguments if isinstance(each, str)), default=0)
    match name:
        case "center" | "ljust" | "rjust" | "zfill":
            return number
        case "batch" | "slice":
            return number * 8
        case "round":
            return number * 1024
        case "indent":
            return (_text(subject).count("\n") + 1) * max(number, longest)
        case "wordwrap":
            return len(_text(subject)) * max(longest, 64)  # its time grows with the square of a long word
        case "replace" if len(arguments) > 1:
            return _text(subject).count(_text(arguments[0])) * len(_text(arguments[1]))
        case "format" if isinstance(subject, str):
            fields = _FIELD.findall(subject)
            specs = " ".join(fields)
            width_is_given = "*" in specs or _NESTED_FIELD.search(subject) is not None
            widest = max(number * width_is_given, *map(_weight, arguments), 0)
            return sum(map(int, _NUMBERS.findall(specs))) + len(fields) * widest
    return 0


def _as_data(value: Any) -> Any:
    """What JSON cannot spell by itself: a filter's generator, a dict's view, or a hole."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if callable(value):
        raise TypeError(f"`{getattr(value, '__name__', 'this')}` is a function here, not a field")
    return list(value)


def _to_json(value: Any, indent: int | None = None) -> str:
    """Jinja's own filter sorts keys and escapes HTML, which would change what the model reads."""
    check_size((indent or 0) * limits.NESTING)
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, indent=indent, default=_as_data)
    return encoder.encode(value) if indent is None else joined(encoder.iterencode(value))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else _to_json(value)


@pass_context  # which also keeps Jinja from working out constants while it compiles, where no limit applies
def _finalize(_: Context, value: Any) -> str:
    _spend(len(text := _text(value)))
    return text


@pass_context
def _join(context: Context, items: Any, d: Any = "", attribute: Any = None) -> str:
    items = items if attribute is None else FILTERS["map"](context, items, attribute=attribute)
    separator = _text(d)
    return joined(separator + _text(item) if index else _text(item) for index, item in enumerate(_timed(items)))


def _bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    skipped = hasattr(function, "jinja_pass_arg")

    @wraps(function)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        subject, *arguments = args[skipped:]
        check_size(_growth(name, subject, [*arguments, *kwargs.values()]))
        if name == "sum" and any(isinstance(each, list | tuple) for each in (*arguments, *kwargs.values())):
            raise TypeError("`sum` adds numbers")
        result = function(*args, **kwargs)
        return result if result is subject else _weighed(result)

    return bounded


class _Namespace(Namespace):
    def __repr__(self) -> str:
        return "namespace"  # its content changes, so it has no known weight


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+", "%"})
    concat = staticmethod(joined)

    def getattr(self, obj: Any, attribute: str) -> Any:
        """`order.items` is the field called items, not the method of a dict."""
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return attr not in _REFUSED_METHODS and super().is_safe_attribute(obj, attr, value)

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        name, owner = getattr(obj, "__name__", ""), getattr(getattr(obj, "__wrapped__", obj), "__self__", None)
        if isinstance(obj, Macro) and (obj.catch_varargs or obj.catch_kwargs):
            _weighed((args, kwargs))
        elif isinstance(owner, str):
            if name == "join" and len(args) == 1:
                return _weighed(_join(context, args[0], owner))
            check_size(_growth(name, owner, [*args, *kwargs.values()]))
        return _weighed(super().call(context, obj, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%":
            arguments = right.values() if isinstance(right, Mapping) else right if isinstance(right, tuple) else [right]
            check_size(_growth("format", left, list(arguments)))
        elif operator != "+" and isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            check_size(bits * 1024)
        elif operator == "*" and isinstance(left, int) != isinstance(right, int):
            check_size(_weight(right) * left if isinstance(left, int) else _weight(left) * right)
        return _weighed(super().call_binop(context, operator, left, right))


SANDBOX = _Sandbox(undefined=StrictUndefined, finalize=_finalize, keep_trailing_newline=True, optimized=False)
SANDBOX.globals = {"range": safe_range, "dict": dict, "namespace": _Namespace}
_FILTERS: dict[str, Any] = FILTERS | {"tojson": _to_json, "string": _text, "join": _join}
SANDBOX.filters = {name: _bounded(name, each) for name, each in _FILTERS.items() if name not in _REFUSED_FILTERS}
SANDBOX.filters |= {"_timed": _timed, "_weighed": _weighed}


def through(name: str, node: nodes.Node) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno, environment=SANDBOX)


class Metering(NodeTransformer):
    """Rewrites a template so that the loops and operators which the sandbox does not see report to the budget."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        match node := super().generic_visit(node):
            case nodes.For():
                node.iter = through("_timed", node.iter)
            case nodes.Concat():
                return through("join", nodes.List(node.nodes, lineno=node.lineno, environment=SANDBOX))
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load") | nodes.Getitem(arg=nodes.Slice()):
                return through("_weighed", node)
        return node
