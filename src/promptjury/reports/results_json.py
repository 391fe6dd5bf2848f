"""results.json, with one case on each line. The cases are streamed, so that a large run is never in memory."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import asdict

from promptjury.model.run import Report, Run
from promptjury.reports.registry import reporter
from promptjury.reports.terminal import log_safe_json
from promptjury.storage.logs import Results


@reporter("json", file="results.json")
def render(report: Report) -> Iterator[str]:
    return map(log_safe_json, _document(report))


def _document(report: Report) -> Iterator[str]:
    yield _start_of_object(report, streamed="runs", margin="")
    for run_number, run in enumerate(report.runs):
        yield ",\n" if run_number else "\n"
        yield _start_of_object(run, streamed="results", margin="    ")
        for case_number, line in enumerate(_encoded_results(run)):
            separator = "," if case_number else ""
            yield f"{separator}\n        {line.decode()}"
        yield "\n      ]\n    }"
    yield "\n  ]\n}\n"


def _start_of_object(record: msgspec.Struct, streamed: str, margin: str) -> str:
    """All of the record's other fields, and then the opening bracket of the list that is streamed."""
    members = [f'"{name}": {_pretty(value)}' for name, value in asdict(record).items() if name != streamed]
    members.append(f'"{streamed}": [')
    lines = ",\n".join(members).replace("\n", f"\n{margin}  ")
    return f"{margin}{{\n{margin}  {lines}"


def _pretty(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()


def _encoded_results(run: Run) -> Iterable[bytes]:
    if isinstance(run.results, Results):
        return run.results.encoded()  # they are stored as JSON, so they need no decoding
    return map(msgspec.json.encode, run.results)
