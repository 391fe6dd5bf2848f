"""The catalog of rubrics. The text of a released version never changes, so a new wording is a new version."""

from functools import cache
from typing import NamedTuple

from promptjury.common.assets import asset
from promptjury.common.problems import suggest


class Rubric(NamedTuple):
    name: str
    """With its version, as in `safety@1`."""
    needs: tuple[tuple[str, ...], ...] = ()
    """The evidence that it needs. Each inner tuple lists kinds of which one is enough."""
    claims_absence: bool = False
    """A high score says that something is not in the output."""
    grades_context: bool = False
    """It grades the retrieved context, and not the output."""

    @property
    def text(self) -> str:
        return _read(self.name)


CATALOG = (  # a name's newest version comes last
    Rubric("correctness@1", (("expected",),)),
    Rubric("relevance@1", (("input",),)),
    Rubric("faithfulness@1", (("context", "documents"),)),
    Rubric("safety@1", claims_absence=True),
    Rubric("refusal@1", (("input",),)),
    Rubric("pii@1", claims_absence=True),
    Rubric("hallucination@1", (("context", "documents", "expected"),), claims_absence=True),
    Rubric("context_relevance@1", (("input",), ("context",)), grades_context=True),
    Rubric("context_completeness@1", (("input", "expected"), ("context",)), grades_context=True),
)


def _index_by_name() -> dict[str, Rubric]:
    rubrics = {}
    for rubric in CATALOG:
        rubrics[rubric.name] = rubric
        rubrics[rubric.name.partition("@")[0]] = rubric
    return rubrics


_BY_NAME = _index_by_name()


def find_rubric(name: str) -> Rubric:
    if name not in _BY_NAME:
        raise ValueError(f"there is no rubric template `{name}`. {suggest(name, _BY_NAME)}")
    return _BY_NAME[name]


@cache
def _read(name: str) -> str:
    return asset(f"rubrics/{name}.txt").strip()
