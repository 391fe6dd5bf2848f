"""Runs to a Report, and a Report to text and files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from promptjury import reports
from promptjury.api.loading import SuitePath, names_of
from promptjury.common.disk import make_ignored_folder
from promptjury.common.problems import Aborted, Problem
from promptjury.gate.verdict import worst_status
from promptjury.model.run import Report, Run
from promptjury.project.discovery import root_of
from promptjury.project.plugins import load_installed_plugins
from promptjury.storage.history import histories
from promptjury.storage.store import Store

DEFAULT_FOLDER = "promptjury-report"


def assemble(runs: Sequence[Run], store: Store | None, notices: Sequence[str] = ()) -> Report:
    report = Report(status=worst_status(run.status for run in runs), notices=list(notices), runs=list(runs))
    report.history = histories(store, runs) if store else []
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        home = f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{repository}"
        commit, job = runs[0].commit or os.environ.get("GITHUB_SHA"), os.environ.get("GITHUB_RUN_ID")
        report.source_url, report.run_url = commit and f"{home}/blob/{commit}/", job and f"{home}/actions/runs/{job}"
    return report


def render(report: Report, format: str = "console") -> str:
    """One of console, json, junit, github, markdown and html, or a format that a plugin adds."""
    load_installed_plugins()
    return "".join(reports.render(report, format))


def report_folder(*targets: SuitePath, out: SuitePath | None = None) -> Path:
    if out and Path(out).is_file():
        raise Problem(f"`{out}` is a file", "Name a folder for the reports.")
    return Path(out) if out else root_of(names_of(targets)) / DEFAULT_FOLDER


def write_reports(report: Report, folder: SuitePath) -> None:
    """Write every format's file."""
    load_installed_plugins()
    with clear_disk_errors():
        if (folder := Path(folder)).name == DEFAULT_FOLDER:
            make_ignored_folder(folder)
        reports.write_folder(report, folder)


@contextmanager
def clear_disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        raise Aborted(
            f"the disk failed{place}: {error.strerror}",
            "Make room, or check its permissions. A run that had started goes on with `--resume latest`.",
        ) from None
