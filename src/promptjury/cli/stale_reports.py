"""A command line that cannot be parsed must not leave the last run's verdict where a later step would read it."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from promptjury import api, reports

_WRITE_REPORTS = ("run", "retry", "merge", "github")


def clear_stale_reports(words: Sequence[str]) -> None:
    """`words` are the command and its arguments, as they were typed."""
    if not words or words[0] not in _WRITE_REPORTS:
        return
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--out", nargs="?")
    known, others = parser.parse_known_args(words[1:])
    paths = [word for word in others if Path(word).exists()]
    with suppress(api.Problem, OSError):  # the mistake on the command line is what the user needs to hear of
        folder = api.report_folder(*paths[:1], out=known.out)
        is_an_input = any(
            Path(path).resolve() in (folder.resolve(), folder.resolve() / "results.json") for path in paths
        )
        if not is_an_input:
            reports.clear_folder(folder)
