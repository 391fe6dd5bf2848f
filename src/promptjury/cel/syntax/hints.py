"""Syntax errors, with the CEL for what people bring from Python, JavaScript and templates."""

import re

from lark.exceptions import UnexpectedInput, UnexpectedToken

from promptjury.cel.outcomes import ExpressionError
from promptjury.common.values import clip

CONSTANTS = {"True": "true", "False": "false", "None": "null"}

_SIZE = "Write `size(x)` or `x.size()`."
_NOT = "Write `!` for `not`, as in `!(x in list)`."
_CONDITIONAL = "Write `condition ? a : b`."
FUNCTIONS_ELSEWHERE = {
    name: hint
    for names, hint in {
        "len length count": _SIZE,
        "not": _NOT,
        "if": _CONDITIONAL,
        "str toString": "Write `string(x)`.",
        "float Number parseFloat": "Write `double(x)`.",
        "lower toLowerCase toLower": "Write `x.lowerAscii()`.",
        "upper toUpperCase toUpper": "Write `x.upperAscii()`.",
        "strip": "Write `x.trim()`.",
        "includes": "Write `text.contains(part)`, or `item in list`.",
        "any some": "Write `list.exists(x, condition)`.",
        "all every": "Write `list.all(x, condition)`.",
        "min": "Write `math.least(a, b)`.",
        "max": "Write `math.greatest(a, b)`.",
        "get": "Write `has(x.field) ? x.field : fallback`.",
    }.items()
    for name in names.split()
}

_STRING = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'""")
_WORD = re.compile(r"\w+|.", re.DOTALL)
_HABITS = {
    r"\{\{[^:]*?\}\}|\$\{": "An expression is not a template: write `case.name` for `{{name}}`.",
    r"[=!]==": "Write `==` or `!=`.",
    r"=>|\blambda\b|\bfor\b": "Write a macro, such as `list.all(x, x > 0)` or `list.map(x, x.name)`.",
    r"=~": 'Write `text.matches("pattern")`.',
    r"(?<![=!<>])=(?!=)": "Write `==` to compare.",
    r"<>": "Write `!=`.",
    r"(?i)\band\b|(?<!&)&(?!&)": "Write `&&` for `and`.",
    r"(?i)\bor\b|(?<!\|)\|(?!\|)": "Write `||` for `or`.",
    r"\bis\b": "Write `== null` or `!= null`.",
    r"(?i)\bnot\b": _NOT,
    r"\bif\b": _CONDITIONAL,
    r"\?[.?]|\.\?": "Write `has(x.field) ? x.field : fallback`.",
    r"[“”‘’]": "Use straight quotes.",
}


def syntax_error(source: str, error: UnexpectedInput) -> ExpressionError:
    if not source.strip():
        return ExpressionError("The expression is empty", "Write one, such as `output == case.expected`.")
    code = _STRING.sub('""', source[:10_000])
    habit = next((hint for pattern, hint in _HABITS.items() if re.search(pattern, code)), "")
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        hint = habit or "Add the missing operand or closing bracket."
        return ExpressionError("Syntax error: the expression ends too early", hint, len(source.rstrip()))
    offset = error.pos_in_stream or 0
    word = _WORD.findall(source[offset : offset + 50])[0]
    if word in "\"'" and not _STRING.match(source[offset:].partition("\n")[0]):
        return ExpressionError("Syntax error: the string is not closed", f"End it with {word} on that line.", offset)
    hint = habit or "Look for a missing operator, operand, bracket or quote."
    return ExpressionError(f"Syntax error at `{clip(word if word.isprintable() else ascii(word), 40)}`", hint, offset)
