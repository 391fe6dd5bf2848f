"""Prompt rendering: text with variables, in the syntax that production uses."""

from promptjury.templating.templates import BLANK, Syntax, Template, TemplateError, compile_template
from promptjury.templating.trees import TreeTemplate

__all__ = ["BLANK", "Syntax", "Template", "TemplateError", "TreeTemplate", "compile_template"]
