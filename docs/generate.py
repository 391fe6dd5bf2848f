"""Writes the references that follow from the code: cli.md from the commands, and action.md from action.yml."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer
import yaml

from promptjury.cli import app
from promptjury.reports.html import schemas

DOCS = Path(__file__).parent
TYPE = re.compile(r" <(str|Path|list.*)>")
NOTICE = "<!-- Written by `make docs`. -->"


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = []
    for row in (header, ["---"] * len(header), *rows):
        cells = [cell.replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def commands(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        elif not command.hidden:
            yield f"{prefix}{name}", command


def command_sections() -> Iterator[str]:
    """A command that takes just what an earlier one takes refers to it, and does not repeat its table."""
    first_with: dict[tuple[str, ...], str] = {}
    for name, command in commands(typer.main.get_command(app)):
        context = typer.Context(command, info_name=f"promptjury {name}")
        yield f"## {name}"
        yield f"`{command.get_usage(context).removeprefix('Usage: ')}`"
        yield command.help
        key = (command.name, *(parameter.name for parameter in command.params))
        first = first_with.setdefault(key, name)
        if first != name:
            yield f"It takes what [{first}](#{first}) takes."
            continue
        records = [parameter.get_help_record(context) for parameter in command.params]
        yield table(["Takes", "Meaning"], ([f"`{TYPE.sub('', usage)}`", meaning] for usage, meaning in records))


def cli() -> Iterator[str]:
    yield "# Commands"
    yield "[The gate](gate.md#verdict) has the exit codes. Progress goes to standard error."
    yield from command_sections()


def action() -> Iterator[str]:
    definition = yaml.safe_load((DOCS.parent / "action.yml").read_text(encoding="utf-8"))
    yield "# The action"
    yield "No input is required. [github.md](github.md) has the workflows."
    yield "## Inputs"
    yield table(
        ["Input", "Default", "Meaning"],
        (
            [f"`{name}`", f"`{each['default']}`" if "default" in each else "", each["description"]]
            for name, each in definition["inputs"].items()
        ),
    )
    yield "## Outputs"
    yield table(
        ["Output", "Meaning"], ([f"`{name}`", each["description"]] for name, each in definition["outputs"].items())
    )


PAGES = {DOCS / f"{page.__name__}.md": "\n\n".join([NOTICE, *page()]) + "\n" for page in (cli, action)}
PAGES[DOCS.parent / "templates" / schemas.FILE] = schemas.generate()

if __name__ == "__main__":
    for path, text in PAGES.items():
        path.write_text(text, encoding="utf-8")
