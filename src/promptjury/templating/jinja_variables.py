"""Reads from a Jinja template's syntax tree which variables it uses, and how."""

from collections.abc import Iterator

from jinja2 import meta, nodes

from promptjury.templating.template import Use

_FALLBACKS = ("default", "d", "defined", "undefined")


def find_variables(tree: nodes.Template, included: list[nodes.Template]) -> frozenset[str]:
    """An included template may also read what the template around it has set, such as a loop's variable."""
    assigned = {"loop"}
    for each in (tree, *included):
        assigned.update(name.name for name in each.find_all(nodes.Name) if name.ctx != "load")
    variables = _undeclared(tree)
    for each in included:
        variables |= _undeclared(each) - assigned
    return frozenset(variables)


def _undeclared(tree: nodes.Template) -> set[str]:
    """A field may be called `range` or `namespace`. Jinja would take it for its own function, and leave it out."""
    assert tree.environment is not None
    like_functions = {name.name for name in tree.find_all(nodes.Name) if name.name in tree.environment.globals}
    called = {call.node.name for call in tree.find_all(nodes.Call) if isinstance(call.node, nodes.Name)}
    return meta.find_undeclared_variables(tree) | (like_functions - called)


def find_uses(tree: nodes.Template, included: list[nodes.Template], variables: frozenset[str]) -> tuple[Use, ...]:
    uses = list(_walk(tree, conditional=False))
    for each in included:
        uses += [use._replace(line=1) for use in _walk(each, conditional=True)]
    return tuple(use for use in uses if use.path[0] in variables)


def _walk(node: nodes.Node, conditional: bool) -> Iterator[Use]:
    always_reached = _always_reached(node)
    is_fallback = isinstance(node, nodes.Filter | nodes.Test) and node.name in _FALLBACKS
    for index, child in enumerate(node.iter_child_nodes()):
        child_is_conditional = conditional or (always_reached is not None and child is not always_reached)
        path = _constant_path(child)
        if path:
            has_fallback = is_fallback and index == 0
            yield Use(path, child.lineno, child_is_conditional, has_fallback, printed=isinstance(node, nodes.Output))
        else:
            yield from _walk(child, child_is_conditional)


def _always_reached(node: nodes.Node) -> nodes.Node | None:
    """For a node that branches, the one part that is sure to be evaluated. None for any other node."""
    if isinstance(node, nodes.If | nodes.CondExpr):
        return node.test
    if isinstance(node, nodes.For):
        return node.iter
    if isinstance(node, nodes.And | nodes.Or):
        return node.left
    if isinstance(node, nodes.Macro):
        return node  # No part of a macro runs until it is called.
    return None


def _constant_path(node: nodes.Node) -> tuple[str | int, ...]:
    """("order", "items", 0) for `order.items[0]`. Empty if the node is anything else."""
    match node:
        case nodes.Name(ctx="load"):
            return (node.name,)
        case nodes.Getattr(attr=step) | nodes.Getitem(arg=nodes.Const(value=str() | int() as step)):
            owner = _constant_path(node.node)
            return (*owner, step) if owner else ()
    return ()
