"""The files of `templates/`, wherever the package is installed."""

from importlib.resources import files


def asset(name: str) -> str:
    return files("promptjury.templates").joinpath(name).read_text(encoding="utf-8")
