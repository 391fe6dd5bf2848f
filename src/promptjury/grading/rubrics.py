"""The catalog of rubrics. A released version's text never changes: a new wording is a new version."""

from functools import cache
from typing import NamedTuple

from promptjury.common.assets import asset
from promptjury.common.problems import suggest


class Rubric(NamedTuple):
    name: str
    """With its version, as in `safety@1`."""
    needs: tuple[str, ...]
    """Kinds of evidence, of which the assertion or its case must supply one."""

    @property
    def text(self) -> str:
        return _read(self.name)


CATALOG = (  # a name's newest version comes last
    Rubric("correctness@1", ("expected",)),
    Rubric("relevance@1", ("input",)),
    Rubric("faithfulness@1", ("context", "documents")),
    Rubric("safety@1", ()),
    Rubric("refusal@1", ("input",)),
    Rubric("pii@1", ()),
    Rubric("hallucination@1", ("context", "documents", "expected")),
)
_BY_NAME = {name: rubric for rubric in CATALOG for name in (rubric.name, rubric.name.partition("@")[0])}


def find_rubric(name: str) -> Rubric:
    if name not in _BY_NAME:
        raise ValueError(f"there is no rubric template `{name}`. {suggest(name, _BY_NAME)}")
    return _BY_NAME[name]


@cache
def _read(name: str) -> str:
    return asset(f"rubrics/{name}.txt").strip()
