"""results.json, with a case to a line."""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from promptjury.model.run import Report
from promptjury.reports.registry import reporter
from promptjury.reports.terminal import log_safe_json
from promptjury.storage.logs import Results


@reporter("json", file="results.json")
def render(report: Report) -> Iterator[str]:
    return map(log_safe_json, _pieces(report))


def _pieces(report: Report) -> Iterator[str]:
    yield _opened(replace(report, runs=[]), 0)
    for number, run in enumerate(report.runs):
        yield ("," if number else "") + "\n" + _opened(replace(run, results=()), 4)
        lines = run.results.encoded() if isinstance(run.results, Results) else map(msgspec.json.encode, run.results)
        for index, line in enumerate(lines):
            yield f"{',' if index else ''}\n        {line.decode()}"
        yield "\n      ]\n    }"
    yield "\n  ]\n}\n"


def _opened(record: object, indent: int) -> str:
    """A record whose last field is an empty list, up to that list's opening bracket."""
    text = msgspec.json.format(msgspec.json.encode(record), indent=2).decode()
    return " " * indent + text[: text.rindex("]")].replace("\n", "\n" + " " * indent)
