"""Works out what each name means: a binding, a macro's variable, a type, a macro or a function."""

from promptjury.cel.errors import ExpressionError
from promptjury.cel.library import FUNCTIONS
from promptjury.cel.library.patterns import compile_pattern
from promptjury.cel.syntax.hints import CONSTANTS, hint_for_foreign_function
from promptjury.cel.syntax.tree import Node
from promptjury.cel.values import TYPE_NAMES
from promptjury.common.problems import suggest
from promptjury.common.values import count

_MACROS = (".all", ".exists", ".exists_one", ".filter", ".map")

_Variables = dict[str, frozenset[str]]
"""The macro variables in scope, each with the roots of its range."""


def resolve_names(tree: Node) -> None:
    """Completes the tree in place: it sets each node's final rule, its `roots` and its `path`."""
    _resolve(tree, {})


def _resolve(node: Node, variables: _Variables) -> None:
    if node.data == "ident":
        _identifier(node, variables)
        return
    if node.is_call(*_MACROS):
        _macro(node, variables)
    else:
        if node.data == "function":
            _call(node, variables)
        for child in node.children:
            _resolve(child, variables)
    node.roots = node.roots.union(*[child.roots for child in node.children])
    _extend_path(node)


def _extend_path(node: Node) -> None:
    owner_path = node.children[0].path if node.children else ()
    if not owner_path:
        return
    if node.data in ("member_dot", "has"):
        node.path = (*owner_path, node.name)
        _take_as_type(node, ".".join(node.path))
    elif node.is_call("_[_]") and type(node.children[1].value) is int:
        node.path = (*owner_path, str(node.children[1].value))


def _identifier(node: Node, variables: _Variables) -> None:
    if node.name in variables:
        node.data = "variable"
        node.roots = variables[node.name]
    elif node.name in CONSTANTS:
        raise ExpressionError(f"Unknown name `{node.name}`", f"Write `{CONSTANTS[node.name]}`.", node.offset)
    else:
        node.name = node.name.lstrip(".")
        node.roots = frozenset([node.name])
        node.path = (node.name,)


def _take_as_type(node: Node, name: str) -> None:
    """If the name is that of a type, makes the node a literal of that type."""
    if name in TYPE_NAMES:
        node.data = "literal"
        node.value = TYPE_NAMES[name]
        node.children = []
        node.roots = frozenset()
        node.path = ()


def _macro(node: Node, variables: _Variables) -> None:
    source, *arguments = node.children
    allowed_counts = (2, 3) if node.name == ".map" else (2,)
    if len(arguments) not in allowed_counts or arguments[0].data != "ident":
        hint = f"Write `list{node.name}(x, ...)`, with an expression over `x`."
        raise ExpressionError(f"`{node.name[1:]}` takes a variable and an expression", hint, node.offset)
    variable, *bodies = arguments
    node.data = "macro"
    node.name = node.name.removeprefix(".")
    node.value = variable.name
    node.children = [source, *bodies]
    _resolve(source, variables)
    for body in bodies:
        _resolve(body, {**variables, variable.name: source.roots})


def _call(node: Node, variables: _Variables) -> None:
    if node.name == "has":
        if len(node.children) != 1 or node.children[0].data != "member_dot":
            raise ExpressionError("`has` takes one field", "Write `has(case.name)`.", node.offset)
        field = node.children[0]
        node.data = "has"
        node.name = field.name
        node.offset = field.offset
        node.children = field.children
        return
    _check_function(node)
    if node.is_call("matches", ".matches") and node.children[1].data == "literal":
        _check_pattern(node.children[1])
    if node.is_call("_==_", "_!=_", "_in_") and any(child.is_call("type") for child in node.children):
        # Beside `type(x)`, `string` is the type. Anywhere else a binding of that name comes first.
        for side in node.children:
            operands = side.children if side.data == "list_lit" else [side]
            for operand in operands:
                if operand.data == "ident" and operand.name not in variables:
                    _take_as_type(operand, operand.name)


def _check_function(node: Node) -> None:
    name = node.name.lstrip(".")
    is_method = node.name.startswith(".")
    if node.name not in FUNCTIONS:
        message = f"Unknown {'method' if is_method else 'function'} `{name}`"
        raise ExpressionError(message, _hint_for_unknown(name), node.offset)
    function = FUNCTIONS[node.name]
    receivers = 1 if is_method else 0
    if len(node.children) not in function.arities:
        *fewer, most = sorted(arity - receivers for arity in function.arities)
        wanted = " or ".join([*map(str, fewer), count(most, "argument")])
        example = min(function.overloads, key=len)[receivers:]
        hint = f"Call it as `{node.name}({', '.join(example)})`."
        raise ExpressionError(f"`{name}` takes {wanted}, not {len(node.children) - receivers}", hint, node.offset)


def _hint_for_unknown(name: str) -> str:
    if hint := hint_for_foreign_function(name):
        return hint
    known = [each for each in (*FUNCTIONS, *_MACROS, "has") if not each.endswith(("_", "]"))]
    for each in known:
        if each.rpartition(".")[2] == name:
            return f"Write `x{each}(...)`." if each.startswith(".") else f"Write `{each}(x)`."
    return suggest(name, {each.lstrip(".") for each in known})


def _check_pattern(literal: Node) -> None:
    if isinstance(literal.value, str):
        try:
            compile_pattern(literal.value)
        except ValueError as error:
            hint = "`matches` takes RE2 syntax. For lookarounds or backreferences, use a `regex` assertion."
            raise ExpressionError(f"`matches` has an {error}", hint, literal.offset) from None
