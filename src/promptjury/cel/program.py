"""A compiled expression."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from promptjury.cel.analysis import (
    Path,
    all_paths,
    certain_paths,
    is_read_under_negation,
    required_paths,
    searched_paths,
)

if TYPE_CHECKING:
    from promptjury.cel.syntax.tree import Node


@dataclass(frozen=True)
class Program:
    """A path is a binding followed by constant fields and indexes, such as ("judge", "quality", "score")."""

    source: str
    tree: "Node" = field(compare=False, repr=False)

    @property
    def names(self) -> frozenset[str]:
        """The bindings that it may read."""
        return self.tree.roots

    @cached_property
    def paths(self) -> frozenset[Path]:
        """Every path that it may read."""
        return frozenset(all_paths(self.tree))

    @cached_property
    def certain_paths(self) -> frozenset[Path]:
        """The paths that every evaluation reads or tests, such as the left side of an `&&`."""
        return frozenset(certain_paths(self.tree))

    @cached_property
    def required_paths(self) -> frozenset[Path]:
        """The paths without which it can never be true. The rest of `paths` are guarded or optional."""
        return frozenset(required_paths(self.tree))

    @cached_property
    def searched_paths(self) -> frozenset[Path]:
        """The required paths whose text it searches for, such as `expected` in `output.contains(expected)`."""
        return frozenset(searched_paths(self.tree)) & self.required_paths

    def denies(self, binding: str, *, negated: bool = False) -> bool:
        """Whether it can be true because the binding lacks something, as in `!output.contains(x)`."""
        return is_read_under_negation(self.tree, binding, negated)

    def evaluate(self, bindings: Mapping[str, Any]) -> Any:
        """The value as JSON. Raises EvaluationError if there is none.

        Bindings, and mappings inside them, are read by `[key]` and only when evaluation reaches that key.
        Such a read may raise Deferred, which passes through, or EvaluationError, which acts as a CEL error.
        """
        from promptjury.cel.evaluator import Evaluator

        return Evaluator(self.tree, self.source, bindings).result()

    def explain(self, bindings: Mapping[str, Any]) -> str:
        """Why a boolean expression has its value, with the operands. It reads only what `evaluate` reads."""
        from promptjury.cel.explainer import Explainer

        return Explainer(self.tree, self.source, bindings).explanation()
