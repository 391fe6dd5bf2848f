"""Reads the CEL that a manifest holds."""

from promptjury.cel import ExpressionError, compile_expression
from promptjury.model.suite import Expression
from promptjury.project.findings import Findings
from promptjury.syntax.nodes import Node


def read_expression(findings: Findings, node: Node) -> Expression:
    """A mistake in the syntax is reported here. The types are checked later, once the cases are known."""
    expression = Expression(node.spelling, node.text_source)
    try:
        compile_expression(expression.text)
    except ExpressionError as error:
        findings.add("error", error, findings.within(expression.source, expression.text, error.offset))
    return expression
