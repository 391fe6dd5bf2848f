"""Feeds the events of PyYAML's parser to a Builder, with the position of every value."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import yaml

from promptjury.common.problems import Problem, Source
from promptjury.syntax.builder import MERGE_KEY, Builder
from promptjury.syntax.hints import pasting_hint
from promptjury.syntax.nodes import Mark
from promptjury.syntax.scalars import read_scalar

_ALLOWED_TAGS = (None, "tag:yaml.org,2002:str")
_USUAL_HINT = "Indent without tabs, close quotes and brackets, and quote text that holds `: ` or starts with a symbol."


def read_yaml(data: bytes, builder: Builder) -> Iterator[None]:
    """Read one YAML document, and pause after each list or mapping."""
    documents = 0
    open_brackets = 0
    for previous, event in pairwise(_events(data, builder.file)):  # the first event only starts the stream
        kind = type(event)
        line = event.start_mark.line + 1
        column = event.start_mark.column + 1
        mark = Mark(line, column, line, column)
        if kind is yaml.DocumentStartEvent:
            documents += 1
        elif documents > 1:
            _refuse_further_content(event, mark, builder)
        elif kind is yaml.ScalarEvent and not event.style and event.tag is None:
            if open_brackets and not event.value and _lacks_colon(previous, event):
                hint = "Put text that holds a comma or braces in quotes."
                raise builder.problem("a key here has no value", hint, mark)
            _add_plain_scalar(event, mark, builder)
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            if open_brackets:
                open_brackets -= 1
            builder.close()
            yield
        elif getattr(event, "tag", None) not in _ALLOWED_TAGS:
            hint = "Put text that starts with ! in quotes."
            raise builder.problem(f"`{event.tag}` is read as a YAML tag", hint, mark)
        elif kind is yaml.ScalarEvent:
            _add_text(event, mark, builder)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if event.flow_style:
                open_brackets += 1
            builder.open({} if kind is yaml.MappingStartEvent else [], mark, event.anchor)
        elif kind is yaml.AliasEvent:
            builder.alias(event.anchor, mark)


def _refuse_further_content(event: Any, mark: Mark, builder: Builder) -> None:
    is_empty = getattr(event, "value", None) == ""  # a file may end with `---`
    if isinstance(event, yaml.NodeEvent) and not is_empty:
        raise builder.problem("the file holds a second YAML document", "Remove the `---` above this.", mark)


def _lacks_colon(key: Any, value: Any) -> bool:
    """YAML reads `{q: Hello, who are you}` as having a second key, `who are you`, with no colon and no value."""
    return key.end_mark.index == value.start_mark.index or " " in getattr(key, "value", "")


def _add_plain_scalar(event: Any, mark: Mark, builder: Builder) -> None:
    value = read_scalar(event.value)
    if type(value) is not str or value == MERGE_KEY:
        mark.spelling = event.value
    builder.add(value, mark, event.anchor)


def _add_text(event: Any, mark: Mark, builder: Builder) -> None:
    """Add text that is written in quotes or as a block."""
    if event.style in ("|", ">"):
        mark.text_line += 1
        mark.text_column = 1
    else:
        mark.text_column += 1
    builder.add(event.value, mark, event.anchor)


def _events(data: bytes, file: str) -> Iterator[Any]:
    try:
        yield from iter(yaml.CSafeLoader(data).get_event, None)
    except yaml.MarkedYAMLError as error:
        text = data.decode()
        place = _place_to_mend(error, text)
        last_line = text.rstrip().count("\n")
        source = Source(file, min(place.line, last_line) + 1, place.column + 1)
        hint = pasting_hint(text, source.line) or _USUAL_HINT
        raise Problem(f"this is not valid YAML: {error.problem}", hint, source) from None
    except yaml.reader.ReaderError as error:
        source = Source(file, data.count(b"\n", 0, error.position) + 1)
        hint = "Remove it, or escape it inside double quotes."
        raise Problem("YAML cannot hold this control character", hint, source) from None


def _place_to_mend(error: yaml.MarkedYAMLError, text: str) -> Any:
    """An unclosed quote or bracket, or a key with no colon, is noticed long after the place where it began."""
    began = error.context_mark
    noticed = error.problem_mark
    if began is None:
        return noticed
    if isinstance(error, yaml.scanner.ScannerError):
        return noticed if _character_at(noticed, text) == "\t" else began
    return began if _character_at(began, text) in ("[", "{") else noticed


def _character_at(mark: Any, text: str) -> str:
    return text[mark.index : mark.index + 1]
