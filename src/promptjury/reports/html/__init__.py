"""index.html: one file that opens offline. Its styles and scripts are in `templates/report/`."""

from promptjury.reports.html.page import render

__all__ = ["render"]
