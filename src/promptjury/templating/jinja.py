"""Jinja2, sandboxed and bounded in time and size."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from functools import wraps
from time import thread_time
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, UndefinedError, meta, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from promptjury.common import limits
from promptjury.common.values import as_text, clip
from promptjury.templating.templates import Template, TemplateError, missing_variable

_deadline: ContextVar[float] = ContextVar("deadline")
_PADDERS = {"center", "ljust", "rjust", "zfill", "expandtabs", "indent", "batch", "slice"}


def _check_size(size: int) -> None:
    if size > limits.RENDERED_CHARACTERS:
        raise TemplateError(f"the template expands past {limits.size(limits.RENDERED_CHARACTERS)}", "Shorten it.")


def _check_time() -> None:
    if thread_time() > _deadline.get():
        raise TemplateError(f"the template takes over {limits.TEMPLATE_SECONDS:g} s", "Simplify its loops.")


def _check_widths(arguments: Iterable[Any]) -> None:
    _check_size(max((argument for argument in arguments if isinstance(argument, int)), default=0))


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def _as_data(value: Any) -> Any:
    """What JSON cannot spell by itself: a filter's generator, a dict's view, or a hole."""
    return list(_defined(value))


def _to_json(value: Any, indent: int | None = None) -> str:
    """Jinja's own filter sorts keys and escapes HTML, which would change what the model reads."""
    return json.dumps(value, ensure_ascii=False, indent=indent, default=_as_data)


@pass_context  # which also keeps Jinja from working out constants while it compiles, where no limit applies
def _finalize(_: Context, value: Any) -> str:
    return value if isinstance(value, str) else _to_json(value)


def _timed(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _check_time()
        yield item


def _sized(text: str) -> str:
    _check_size(len(text))
    return text


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "+"})

    def getattr(self, obj: Any, attribute: str) -> Any:
        """`order.items` is the field called items, not the method of a dict."""
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        _check_time()
        if getattr(obj, "__name__", "") in _PADDERS:
            _check_widths(args)
        return super().call(context, obj, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        sizes = [len(side) if isinstance(side, str | list | tuple) else None for side in (left, right)]
        if operator == "+":
            _check_size(sum(size or 0 for size in sizes))
        elif sizes != [None, None]:
            _check_size(sizes[0] * right if sizes[0] is not None else left * sizes[1])
        elif isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            _check_size(bits * 1024)
        return super().call_binop(context, operator, left, right)


def _width_checked(function: Any) -> Any:
    @wraps(function)
    def checked(value: Any, *args: Any, **kwargs: Any) -> Any:
        _check_widths((*args, *kwargs.values()))
        return function(value, *args, **kwargs)

    return checked


_SANDBOX = _Sandbox(undefined=StrictUndefined, finalize=_finalize, keep_trailing_newline=True, optimized=False)
_SANDBOX.globals = {name: _SANDBOX.globals[name] for name in ("range", "dict", "namespace")}
_SANDBOX.filters.update(tojson=_to_json, string=as_text, _timed=_timed, _sized=_sized)
_SANDBOX.filters.update({name: _width_checked(_SANDBOX.filters[name]) for name in _PADDERS & _SANDBOX.filters.keys()})
del _SANDBOX.filters["random"]  # a prompt that differs each time can be neither cached nor compared


def _bound(tree: nodes.Template) -> None:
    """Make every loop watch the clock, and every `~` the size."""

    def through(name: str, node: nodes.Node) -> nodes.Filter:
        return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)

    for loop in list(tree.find_all(nodes.For)):
        loop.iter = through("_timed", loop.iter)
    for concat in list(tree.find_all(nodes.Concat)):
        concat.nodes = [through("_sized", nodes.Concat(concat.nodes, lineno=concat.lineno))]
    tree.set_environment(_SANDBOX)


class JinjaTemplate(Template):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        try:
            tree = _SANDBOX.parse(text)
            self.variables = frozenset(meta.find_undeclared_variables(tree))
            pieces = tree.body[0].nodes if len(tree.body) == 1 and isinstance(tree.body[0], nodes.Output) else []
            # Most prompts are text and bare names, which a join renders ten times faster.
            plain = all(isinstance(piece, nodes.TemplateData | nodes.Name) for piece in pieces)
            self._pieces = pieces if plain else []
            self._lone = len(pieces) == 1 and not isinstance(pieces[0], nodes.TemplateData)
            if not self._pieces:
                _bound(tree)
                self._template = _SANDBOX.from_string(tree)
                if self._lone:
                    self._as_json = _SANDBOX.from_string(self._json_of(pieces[0]))
        except TemplateSyntaxError as error:
            hint = "For text with literal braces, set `syntax: none` or wrap them in {% raw %}."
            raise TemplateError(f"the template is not valid: {error.message}", hint, line=error.lineno) from None
        except (RecursionError, SyntaxError):
            raise TemplateError("the template is nested too deeply", "Flatten it.") from None

    @staticmethod
    def _json_of(expression: nodes.Expr) -> nodes.Template:
        tree = nodes.Template([nodes.Output([nodes.Filter(expression, "tojson", [], [], None, None)])])
        tree.set_lineno(1).set_environment(_SANDBOX)
        return tree

    def render(self, values: Mapping[str, Any]) -> str:
        if self._pieces:
            return _sized("".join([as_text(_read(piece, values)) for piece in self._pieces]))
        return _run(self._template, values)

    def value(self, values: Mapping[str, Any]) -> Any:
        if not self._lone:
            return self.render(values)
        return _read(self._pieces[0], values) if self._pieces else json.loads(_run(self._as_json, values))


def _read(piece: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(piece, nodes.TemplateData):
        return piece.data
    if piece.name not in values:
        raise missing_variable(piece.name, values)
    return values[piece.name]


def _run(template: Any, values: Mapping[str, Any]) -> str:
    _deadline.set(thread_time() + limits.TEMPLATE_SECONDS)
    chunks, size = [], 0
    try:
        for chunk in template.generate(values):
            chunks.append(chunk)
            _check_size(size := size + len(chunk))
    except TemplateError:
        raise
    except UndefinedError as error:
        hint = "Give it a value, or a fallback with `| default(...)`."
        raise TemplateError(f"the template reads something that is missing: {error}", hint, missing=True) from None
    except Exception as error:  # a template can raise whatever its filters and operators do
        raise TemplateError(f"the template failed: {clip(str(error), 200)}", "Check it against this case.") from None
    return "".join(chunks)
