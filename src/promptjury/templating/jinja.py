"""Templates in Jinja2's syntax."""

import json
from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2 import meta, nodes

from promptjury.common.values import as_text, clip, well_formed
from promptjury.templating.sandbox import SANDBOX, Metering, start_budget, through
from promptjury.templating.templates import Template, TemplateError, joined, missing_variable

_LOADERS: Any = (nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)
_BRACES_HINT = "For text with literal braces, set `syntax: none` or wrap them in {% raw %}."


class JinjaTemplate(Template):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        try:
            self._compile(SANDBOX.parse(text))
        except jinja2.TemplateSyntaxError as error:
            raise TemplateError(
                f"the template is not valid: {error.message}", _BRACES_HINT, line=error.lineno
            ) from None
        except (RecursionError, SyntaxError, ValueError, MemoryError):
            raise TemplateError("the template is too intricate to compile", "Flatten and simplify it.") from None

    def _compile(self, tree: nodes.Template) -> None:
        if other := tree.find(_LOADERS):
            hint = "Read the other file with `vars: {NAME: {file: PATH}}`."
            raise TemplateError("a template cannot load another", hint, line=other.lineno)
        # A field may be called `range` or `namespace`, which Jinja would take for its own function.
        names = [name.name for name in tree.find_all(nodes.Name) if name.name in SANDBOX.globals]
        called = [call.node.name for call in tree.find_all(nodes.Call) if isinstance(call.node, nodes.Name)]
        self.variables = frozenset(meta.find_undeclared_variables(tree) | (set(names) - set(called)))
        pieces = tree.body[0].nodes if len(tree.body) == 1 and isinstance(tree.body[0], nodes.Output) else []
        # Most prompts are text and bare names, which a join renders ten times faster.
        self._pieces = pieces if all(isinstance(piece, nodes.TemplateData | nodes.Name) for piece in pieces) else []
        self._lone = len(pieces) == 1 and not isinstance(pieces[0], nodes.TemplateData)
        if not self._pieces:
            if self._lone:
                pieces[0] = through("tojson", pieces[0])
            self._template = SANDBOX.from_string(Metering().visit(tree))

    def render(self, values: Mapping[str, Any]) -> str:
        if self._pieces:
            return joined(as_text(_read(piece, values)) for piece in self._pieces)
        return as_text(self.value(values))

    def value(self, values: Mapping[str, Any]) -> Any:
        if self._pieces:
            return _read(self._pieces[0], values) if self._lone else self.render(values)
        start_budget()
        try:
            text = well_formed(joined(self._template.generate(values)))
            return json.loads(text) if self._lone else text
        except TemplateError:
            raise
        except jinja2.UndefinedError as error:
            message = f"the template reads something that is missing: {clip(str(error), 200)}"
            raise TemplateError(
                message, "Give it a value, or a fallback with `| default(...)`.", missing=True
            ) from None
        except Exception as error:  # a template can raise whatever its filters and operators do
            raise TemplateError(
                f"the template failed: {clip(str(error), 200)}", "Check it against this case."
            ) from None


def _read(piece: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(piece, nodes.TemplateData):
        return piece.data
    if piece.name not in values:
        raise missing_variable(piece.name, values)
    return values[piece.name]
