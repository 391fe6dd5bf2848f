"""Templates in Jinja's syntax."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import meta, nodes

from promptjury.common.values import clip, well_formed
from promptjury.templating.deadline import check_clock, start_clock
from promptjury.templating.jinja_variables import find_uses, find_variables
from promptjury.templating.sandbox import Sandbox, to_json
from promptjury.templating.template import IncludedTexts, Template, TemplateError, join_within_limit, missing_include

Dialect = Callable[[Mapping[str, str]], Sandbox]
"""Makes a sandbox from the included texts."""


class JinjaTemplate(Template):
    def __init__(self, text: str, included: IncludedTexts, dialect: Dialect = Sandbox) -> None:
        super().__init__(text)
        sandbox = _sandbox(dialect, included)
        with _compile_errors():
            tree = sandbox.parse(text)
            self.includes = _included_names(tree)
            included_trees = [sandbox.parse(included_text) for _, included_text in included]
            self.variables = find_variables(tree, included_trees)
            self.uses = find_uses(tree, included_trees, self.variables)
            self._template = sandbox.from_string(tree)
            self._expression = None
            if _is_one_expression(tree):
                self._expression = sandbox.compile_expression(_expression_text(sandbox, text), undefined_to_none=False)

    def render(self, values: Mapping[str, Any]) -> str:
        start_clock()
        with _render_errors():
            return well_formed(join_within_limit(self._pieces(values)))

    def value(self, values: Mapping[str, Any]) -> Any:
        if self._expression is None:
            return self.render(values)
        start_clock()
        with _render_errors():
            as_json = join_within_limit([to_json(self._expression(values))])
            return json.loads(well_formed(as_json))

    def _pieces(self, values: Mapping[str, Any]) -> Iterator[str]:
        for piece in self._template.generate(values):
            check_clock()
            yield piece


@lru_cache(maxsize=64)
def _sandbox(dialect: Dialect, included: IncludedTexts) -> Sandbox:
    return dialect(dict(included))


def _included_names(tree: nodes.Template) -> tuple[str, ...]:
    names = []
    for name in meta.find_referenced_templates(tree):
        if name is None:
            hint = 'Write the path in quotes, as in {% include "rules.md" %}. To choose a file, use {% if %}.'
            raise TemplateError("the name of an included template cannot be a variable", hint)
        names.append(name)
    return tuple(names)


def _is_one_expression(tree: nodes.Template) -> bool:
    match tree.body:
        case [nodes.Output(nodes=[only])]:
            return not isinstance(only, nodes.TemplateData)
    return False


def _expression_text(sandbox: Sandbox, text: str) -> str:
    """What stands between the braces of a template's only tag."""
    tokens = list(sandbox.lex(text))
    kinds = [kind for _, kind, _ in tokens]
    start = kinds.index("variable_begin") + 1
    end = kinds.index("variable_end")
    return "".join(source for _, _, source in tokens[start:end])


@contextmanager
def _compile_errors() -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        hint = "For text with literal braces, set `syntax: none` or wrap them in {% raw %}."
        reason = (error.message or "").rstrip(".")
        raise TemplateError(f"the template is not valid: {reason}", hint, line=error.lineno) from None
    except (RecursionError, SyntaxError, ValueError, MemoryError):
        raise TemplateError("the template is nested too deeply to compile", "Flatten and simplify it.") from None


@contextmanager
def _render_errors() -> Iterator[None]:
    try:
        yield
    except TemplateError:
        raise
    except jinja2.TemplateNotFound as error:
        raise missing_include(str(error.name)) from None
    except jinja2.UndefinedError as error:
        message = f"the template reads something that is missing: {clip(str(error), 200)}"
        raise TemplateError(message, "Give it a value, or a fallback with `| default(...)`.", missing=True) from None
    except Exception as error:  # A template can raise whatever its filters and operators raise.
        reason = clip(str(error) or type(error).__name__, 200)
        raise TemplateError(f"the template failed: {reason}", "Check it against this case.") from None
