"""JSON Schema validation that never fetches anything."""

from typing import Any, NamedTuple

from promptjury.common.problems import Problem
from promptjury.common.values import clip


class Violation(NamedTuple):
    path: tuple[str | int, ...]
    message: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))}: {self.message}" if self.path else self.message


class Schema:
    def __init__(self, definition: dict[str, Any]) -> None:
        import jsonschema_rs

        self.definition = definition
        try:
            self._validator = jsonschema_rs.validator_for(definition, retriever=_refuse)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            problem = clip(str(getattr(error, "message", error)), 300)
            raise Problem(
                f"this is not a valid JSON Schema: {problem}", "Mend it; a `$ref` must point inside it."
            ) from None

    def violation(self, value: Any) -> Violation | None:
        error = next(iter(self._validator.iter_errors(value)), None)
        return None if error is None else Violation(tuple(error.instance_path), clip(error.message, 300))


def _refuse(uri: str) -> Any:
    raise ValueError("other files and addresses are not read")
