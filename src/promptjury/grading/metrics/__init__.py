"""The built-in assertion types. Importing a type's module registers it."""

from promptjury.grading.metrics import (  # noqa: F401
    command,
    contains,
    exact_match,
    expression,
    group,
    json_deep_compare,
    json_field,
    json_shape,
    pattern,
    retrieval,
    rubric_judge,
    similar,
    tool_call,
    trajectory,
)
