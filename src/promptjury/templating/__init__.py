"""Templates: text with variables, in the syntax that the user's own application uses."""

from promptjury.templating.compiling import collect_includes, compile_template
from promptjury.templating.simple import BLANK
from promptjury.templating.template import IncludedTexts, Template, TemplateError, Use
from promptjury.templating.trees import TreeTemplate

__all__ = [
    "BLANK",
    "IncludedTexts",
    "Template",
    "TemplateError",
    "TreeTemplate",
    "Use",
    "collect_includes",
    "compile_template",
]
