"""Reads a promptfoo CSV file, where columns that start with two underscores hold assertions and options."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from promptjury.authoring.convert.conversion import CONVERT_AGAIN
from promptjury.common.problems import Problem, Source
from promptjury.syntax.nodes import Node

_TYPES = (
    "agent-rubric answer-relevance bleu classifier contains contains-all contains-any contains-html contains-json "
    "contains-sql contains-xml context-faithfulness context-recall context-relevance conversation-relevance cost "
    "equals factuality finish-reason g-eval gleu guardrails icontains icontains-all icontains-any is-html is-json "
    "is-refusal is-sql is-valid-function-call is-valid-openai-function-call is-valid-openai-tools-call is-xml "
    "javascript latency levenshtein llm-rubric meteor model-graded-closedqa model-graded-factuality moderation "
    "perplexity perplexity-score pi python regex rouge-l rouge-n rouge-s ruby search-rubric similar:cosine "
    "similar:dot similar:euclidean similar skill-used starts-with tool-call-f1 webhook word-count max-score "
    "select-best trace-error-spans trace-span-count trace-span-duration trajectory:goal-success "
    "trajectory:step-count trajectory:tool-args-match trajectory:tool-sequence trajectory:tool-used"
)
_TYPED_CELL = re.compile(
    rf"(?P<type>(?:not-)?(?:{_TYPES.replace(' ', '|')}))(?:\((?P<threshold>\d+(?:\.\d+)?)\))?(?::(?P<value>.*))?",
    re.DOTALL,
)
_SHORT_PREFIXES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_DEFAULT_THRESHOLDS = {
    "similar": 0.8,
    **dict.fromkeys(("answer-relevance", "context-faithfulness", "context-recall", "context-relevance"), 0.75),
    **dict.fromkeys(("cost", "latency", "levenshtein"), 0.75),
}
_THRESHOLD_COLUMN = re.compile(r"__config:__expected(\d*):threshold")


def read_csv_tests(text: str, path: str) -> Iterator[Node]:
    """Each row as the test that promptfoo makes of it."""
    first_line = text.lstrip("\n").partition("\n")[0]
    delimiter = next((each for each in ",;\t" if each in first_line), ",")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    try:
        header = [name.strip() for name in next(filter(None, reader), [])]
        line = reader.line_num + 1
        for cells in reader:
            source = Source(path, line)
            line = reader.line_num + 1
            if not any(cell.strip() for cell in cells):
                continue
            if len(cells) != len(header):
                message = f"this row has {len(cells)} cells, and the header has {len(header)}"
                raise Problem(message, "Put quotes around a cell that holds a comma.", source)
            yield Node(_row_as_test(dict(zip(header, cells, strict=True)), source), source)
    except csv.Error as error:
        raise Problem(f"the file is not valid CSV: {error}", "Correct it.", Source(path, reader.line_num)) from None


def _row_as_test(row: dict[str, str], source: Source) -> dict[str, Any]:
    test: dict[str, Any] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for column, cell in row.items():
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif cell.strip():
            _read_special_cell(test, column, cell, source)
    for column, cell in row.items():
        match = _THRESHOLD_COLUMN.fullmatch(column)
        position = int(match[1] or 1) if match else 0
        if cell.strip() and 1 <= position <= len(test["assert"]):
            test["assert"][position - 1]["threshold"] = _number(cell, source)
    if row.get("__metric"):
        for assertion in test["assert"]:
            assertion["metric"] = row["__metric"]
    return test


def _read_special_cell(test: dict[str, Any], column: str, cell: str, source: Source) -> None:
    name = column.removeprefix("__")
    if name.startswith("expected"):
        test["assert"].append(_cell_as_assertion(cell.strip()))
    elif name in ("prefix", "suffix"):
        test["options"][name] = cell
    elif name in ("description", "providerOutput"):
        test[name] = cell
    elif name == "threshold":
        test["threshold"] = _number(cell, source)
    elif name.startswith("metadata:") and name.endswith("[]"):
        values = re.split(r"(?<!\\),", cell)
        test["metadata"][name[len("metadata:") : -2]] = [value.strip().replace("\\,", ",") for value in values]
    elif name.startswith("metadata:"):
        test["metadata"][name.removeprefix("metadata:")] = cell
    elif name not in ("metric", "metadata") and not name.startswith("config:"):
        test["vars"][column] = cell


def _cell_as_assertion(cell: str) -> dict[str, Any]:
    """A cell such as `icontains: Oslo` or `similar(0.9): Hello`. Any other text is what the output must equal."""
    prefix, colon, rest = cell.partition(":")
    if colon and prefix in _SHORT_PREFIXES:
        return {"type": _SHORT_PREFIXES[prefix], "value": rest.strip()}
    if re.fullmatch(r"file://.+\.py(:\w+)?", cell):
        return {"type": "python", "value": cell}
    if re.fullmatch(r"file://.+\.[cm]?[jt]s(:\w+)?", cell):
        return {"type": "javascript", "value": cell}
    match = _TYPED_CELL.fullmatch(cell)
    if not match:
        return {"type": "equals", "value": cell}
    assertion: dict[str, Any] = {"type": match["type"], "value": (match["value"] or "").strip() or None}
    threshold = match["threshold"] or _DEFAULT_THRESHOLDS.get(match["type"].removeprefix("not-"))
    if threshold is not None:
        assertion["threshold"] = float(threshold)
    return assertion


def _number(cell: str, source: Source) -> float:
    try:
        return float(cell)
    except ValueError:
        raise Problem(f"the threshold `{cell}` is not a number", CONVERT_AGAIN, source) from None
