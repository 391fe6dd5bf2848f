"""From a Report to text and files."""

from pathlib import Path

from promptjury import reports
from promptjury.api.loading import SuitePath, names_of
from promptjury.common.disk import disk_errors_explained, make_ignored_folder
from promptjury.common.problems import Problem
from promptjury.model.run import Report
from promptjury.project.discovery import root_of
from promptjury.project.plugins import load_installed_plugins
from promptjury.runner.options import FilePath

DEFAULT_FOLDER = "promptjury-report"


def render(report: Report, format: str = "console") -> str:
    """The format is console, json, junit, github, markdown, html, or one that a plugin adds."""
    load_installed_plugins()
    return "".join(reports.render(report, format))


def report_folder(*targets: SuitePath, out: FilePath | None = None) -> Path:
    """Where a run of these suites writes its reports."""
    if not out:
        return root_of(names_of(targets)) / DEFAULT_FOLDER
    if Path(out).is_file():
        raise Problem(f"`{out}` is a file", "Name a folder for the reports.")
    return Path(out)


def write_reports(report: Report, folder: FilePath) -> None:
    """Write the file of every format."""
    load_installed_plugins()
    folder = Path(folder)
    with disk_errors_explained():
        if folder.name == DEFAULT_FOLDER:
            make_ignored_folder(folder)
        reports.write_folder(report, folder)
