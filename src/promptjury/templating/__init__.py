"""Prompt rendering: text with variables, in the syntax that production uses."""

from promptjury.templating.templates import BLANK, Template, TemplateError, compile_template
from promptjury.templating.trees import TreeTemplate

__all__ = ["BLANK", "Template", "TemplateError", "TreeTemplate", "compile_template"]
