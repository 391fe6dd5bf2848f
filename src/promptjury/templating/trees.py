"""JSON whose strings are templates, such as an HTTP body, an expected value or an output schema."""

from collections.abc import Callable, Mapping
from typing import Any

from promptjury.templating.compiling import compile_template


class TreeTemplate:
    """Each string is rendered on its own, so no value can break out of its string.

    A string that is just one `{{field}}` becomes that field's value, with its JSON type.
    """

    def __init__(self, tree: Any) -> None:
        self.variables: set[str] = set()
        self.render = self._compile(tree)

    def _compile(self, node: Any) -> Callable[[Mapping[str, Any]], Any]:
        if isinstance(node, str):
            template = compile_template(node)
            self.variables |= template.variables
            return template.value
        if isinstance(node, dict):
            fields = {key: self._compile(value) for key, value in node.items()}
            return lambda values: {key: render(values) for key, render in fields.items()}
        if isinstance(node, list):
            items = [self._compile(item) for item in node]
            return lambda values: [render(values) for render in items]
        return lambda _: node
