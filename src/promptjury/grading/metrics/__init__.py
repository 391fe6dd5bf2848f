"""One file an assertion type, and their registry. Importing a type's module registers it."""

from promptjury.grading.metrics import (  # noqa: F401
    contains,
    exact_match,
    expression,
    is_json,
    json_deep_compare,
    json_field,
    pattern,
    rubric_judge,
    schema,
    tool_call,
)
