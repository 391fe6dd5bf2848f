"""Words syntax errors. Where the text looks like Python, JavaScript or a template, the hint gives the CEL for it."""

import re

from lark.exceptions import UnexpectedInput, UnexpectedToken

from promptjury.cel.errors import ExpressionError
from promptjury.common.values import clip

CONSTANTS = {"True": "true", "False": "false", "None": "null"}

_SIZE = "Write `size(x)` or `x.size()`."
_NOT = "Write `!` for `not`, as in `!(x in list)`."
_CONDITIONAL = "Write `condition ? a : b`."
_HINTS_FOR_FUNCTIONS = {
    ("len", "length", "count"): _SIZE,
    ("not",): _NOT,
    ("if",): _CONDITIONAL,
    ("str", "toString"): "Write `string(x)`.",
    ("float", "Number", "parseFloat"): "Write `double(x)`.",
    ("lower", "toLowerCase", "toLower"): "Write `x.lowerAscii()`.",
    ("upper", "toUpperCase", "toUpper"): "Write `x.upperAscii()`.",
    ("strip",): "Write `x.trim()`.",
    ("includes",): "Write `text.contains(part)`, or `item in list`.",
    ("any", "some"): "Write `list.exists(x, condition)`.",
    ("all", "every"): "Write `list.all(x, condition)`.",
    ("min",): "Write `math.least(a, b)`.",
    ("max",): "Write `math.greatest(a, b)`.",
    ("get",): "Write `has(x.field) ? x.field : fallback`.",
    ("parse", "loads", "fromjson"): "Write `json(text)`.",
}

_STRING = re.compile(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'""")
_WORD = re.compile(r"\w+|.", re.DOTALL)
_HINTS_FOR_SYNTAX = {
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


def hint_for_foreign_function(name: str) -> str:
    """How CEL writes a function that another language has under this name, or nothing."""
    for names, hint in _HINTS_FOR_FUNCTIONS.items():
        if name in names:
            return hint
    return ""


def _hint_for_foreign_syntax(source: str) -> str:
    code = _STRING.sub('""', source[:10_000])
    for pattern, hint in _HINTS_FOR_SYNTAX.items():
        if re.search(pattern, code):
            return hint
    return ""


def syntax_error(source: str, error: UnexpectedInput) -> ExpressionError:
    if not source.strip():
        return ExpressionError("The expression is empty", "Write one, such as `output == case.expected`.")
    foreign_hint = _hint_for_foreign_syntax(source)
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        hint = foreign_hint or "Add the missing operand or closing bracket."
        return ExpressionError("Syntax error: the expression ends too early", hint, len(source.rstrip()))
    offset = error.pos_in_stream or 0
    word = _WORD.findall(source[offset : offset + 50])[0]
    if word in "\"'" and not _STRING.match(source[offset:].partition("\n")[0]):
        return ExpressionError("Syntax error: the string is not closed", f"End it with {word} on that line.", offset)
    hint = foreign_hint or "Look for a missing operator, operand, bracket or quote."
    shown = word if word.isprintable() else ascii(word)
    return ExpressionError(f"Syntax error at `{clip(shown, 40)}`", hint, offset)
