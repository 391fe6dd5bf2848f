"""Structured output on Ollama and other servers that compile a schema into a grammar, as llama.cpp does."""

import re
from copy import deepcopy

from promptjury.common.settings import JsonObject
from promptjury.providers.schemas.tree import COMMENTARY, DEFINITIONS, describe_rule, nodes, once_per_schema

_BEYOND_A_GRAMMAR = re.compile(r"\(\?|\\[A-Za-z0-9+\-/]")
"""A special group, or an escape such as `\\d`. The pattern that Zod writes for an email address crashes Ollama."""
_ROOT = "wholeSchema"


@once_per_schema
def compilable_schema(schema: JsonObject) -> JsonObject:
    """The schema without the three things that such a server cannot compile."""
    schema = deepcopy(schema)
    parts = [node for node in nodes(schema) if isinstance(node, dict)]
    for node in parts:
        if "pattern" in node and not _is_plain(node["pattern"]):
            describe_rule(node, {"pattern": node.pop("pattern")})
        if node.get("items") is False:
            del node["items"]
            node["maxItems"] = len(node.get("prefixItems", ()))
    references_to_root = [node for node in parts if node.get("$ref") == "#"]
    if references_to_root:
        for node in references_to_root:
            node["$ref"] = f"#/$defs/{_ROOT}"
        root = {key: value for key, value in schema.items() if key not in DEFINITIONS and key not in COMMENTARY}
        schema["$defs"] = schema.get("$defs", {}) | {_ROOT: root}
    return schema


def _is_plain(pattern: str) -> bool:
    return pattern.startswith("^") and pattern.endswith("$") and not _BEYOND_A_GRAMMAR.search(pattern)
