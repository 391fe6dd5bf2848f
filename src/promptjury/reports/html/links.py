"""The addresses that the summary links to."""

from urllib.parse import quote, urlencode

from promptjury.common.problems import Source
from promptjury.model.run import Report


def web_address(url: str | None) -> str | None:
    """A report may be read from anyone's results.json, so only a web address becomes a link."""
    if url and url.startswith(("https://", "http://")):
        return url
    return None


def source_link(report: Report, source: Source | None) -> str | None:
    base = web_address(report.source_url)
    if base is None or source is None:
        return None
    return f"{base}{quote(source.file)}#L{source.line}"


def view_link(view: str, run_index: int | None = None, **parameters: str) -> str:
    run = {} if run_index is None else {"run": run_index}
    return "#" + urlencode({"view": view, **run, **parameters})
