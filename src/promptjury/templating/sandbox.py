"""Jinja's own sandbox, set up for prompts.

A template comes from the user's own repository, so the limits here guard against mistakes and not against attacks.
"""

import json
from collections.abc import Mapping, Sized
from typing import Any

from jinja2 import DictLoader, StrictUndefined, Undefined, nodes, pass_context
from jinja2.compiler import CodeGenerator, Frame
from jinja2.filters import FILTERS, do_center
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.utils import Namespace

from promptjury.templating.deadline import check_clock
from promptjury.templating.template import check_size, join_within_limit

_CHARACTERS_PER_BIT = 1024
"""Arithmetic on huge integers is slow and cannot be interrupted, so each bit counts as this much text."""


def to_json(value: Any, indent: int | None = None) -> str:
    """Jinja's own `tojson` sorts keys and escapes HTML, which would change what the model reads."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, default=_as_json_value)


def _as_json_value(value: Any) -> Any:
    """Turns a filter's generator, or a dict's keys, into a list."""
    if isinstance(value, Undefined):
        return str(value)  # raises the error that names what is missing
    if callable(value):
        raise TypeError(f"`{getattr(value, '__name__', 'this')}` is a function here, not a field")
    return list(value)


def _to_text(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


@pass_context  # Without this, Jinja renders constants while it compiles, when the clock is not running.
def _finalize(_: Context, value: Any) -> str:
    check_clock()
    return _to_text(value)


@pass_context
def _join(context: Context, items: Any, d: Any = "", attribute: Any = None) -> str:
    """Like Jinja's `join`, but an item that is not a string appears as JSON."""
    if attribute is not None:
        items = FILTERS["map"](context, items, attribute=attribute)
    return _to_text(d).join(map(_to_text, items))


def _center(value: str, width: int = 80) -> str:
    check_size(width)
    return do_center(value, width)


class _LimitedNamespace(Namespace):
    """A namespace is the only way for a loop to build up a value, so its values have the limit on size."""

    def __setitem__(self, name: str, value: Any) -> None:
        check_clock()
        if isinstance(value, Sized):
            check_size(len(value))
        super().__setitem__(name, value)


class _JoinsAsText(CodeGenerator):
    """Makes `a ~ b` pass each side through the `string` filter, so that it appears as it does when printed."""

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        for join in list(node.find_all(nodes.Concat)):
            join.nodes = [nodes.Filter(side, "string", [], [], None, None, lineno=side.lineno) for side in join.nodes]
        node.set_environment(self.environment)
        super().visit_Template(node, frame)


class Sandbox(ImmutableSandboxedEnvironment):
    """Checks the clock whenever a template prints a value, reads a field or calls a function."""

    code_generator_class = _JoinsAsText
    intercepted_binops = frozenset({"*", "**"})
    concat = staticmethod(join_within_limit)

    def __init__(self, included: Mapping[str, str]) -> None:
        super().__init__(
            loader=DictLoader(included),
            undefined=StrictUndefined,
            finalize=_finalize,
            keep_trailing_newline=True,
            optimized=False,
        )
        self.globals = {"range": safe_range, "dict": dict, "namespace": _LimitedNamespace}
        self.filters |= {"tojson": to_json, "string": _to_text, "join": _join, "center": _center}
        del self.filters["random"]  # A prompt that differs each time can be neither cached nor compared.

    def getattr(self, obj: Any, attribute: str) -> Any:
        check_clock()
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]  # `order.items` is the field called items, not the method of a dict.
        return super().getattr(obj, attribute)

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        check_clock()
        return super().call(context, obj, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        check_clock()
        check_size(_result_size(operator, left, right))
        return super().call_binop(context, operator, left, right)


def _result_size(operator: str, left: Any, right: Any) -> int:
    """About how many characters `left * right` or `left ** right` takes."""
    if isinstance(left, int) and isinstance(right, int):
        bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
        return bits * _CHARACTERS_PER_BIT
    if isinstance(left, Sized) and isinstance(right, int):
        return len(left) * right
    if isinstance(left, int) and isinstance(right, Sized):
        return left * len(right)
    return 0
