"""Rows of plain text, lined up."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first row is the header. A column with nothing under its header is left out."""
    padded = []
    for column in zip(*rows, strict=True):
        if any(column[1:]):
            width = max(map(len, column))
            padded.append([cell.ljust(width) for cell in column])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
