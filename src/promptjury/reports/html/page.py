"""Puts the page together: its head, the summary, the packed cases and the scripts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import json

from promptjury.common.assets import asset
from promptjury.common.limits import MIB
from promptjury.reports.html import assets
from promptjury.reports.html.packing import MOST_CASES, RunPacker, block
from promptjury.reports.html.summary import summary_view
from promptjury.reports.html.views.report import EXPORT_TITLES, report_view
from promptjury.reports.overview import Overview
from promptjury.reports.registry import REPORTERS, overview_reporter
from promptjury.reports.terminal import printable

if TYPE_CHECKING:
    from jinja2 import Environment

# Past either limit, the page links to the other formats' files and does not hold a second copy of them.
_EMBEDDED_CASES = 250
_EMBEDDED_BYTES = MIB


@overview_reporter("html", file="index.html")
def render(overview: Overview) -> Iterator[str]:
    report = overview.report
    templates = _templates()
    summary = printable(templates.get_template("summary/page.html").render(page=summary_view(overview)))
    nonce = assets.nonce_for(summary)
    head = templates.get_template("head.html")
    yield head.render(status=report.status, styles=assets.styles(), nonce=nonce, policy=assets.security_policy(nonce))
    yield summary

    total = sum(run.summary.total for run in report.runs)
    packers = [RunPacker(index, run, total) for index, run in enumerate(report.runs)]
    room = MOST_CASES
    for packer in packers:
        yield from packer.blocks(room)
        room -= packer.packed_cases

    yield block("report", json.encode(report_view(overview, packers)))
    if total <= _EMBEDDED_CASES and sum(packer.whole_bytes for packer in packers) <= _EMBEDDED_BYTES:
        exports = {name: "".join(REPORTERS[name].render_overview(overview)) for name in EXPORT_TITLES}
        yield block("exports", json.encode(exports))

    yield f'<script type="importmap" nonce="{nonce}">{assets.import_map()}</script>\n'
    yield f'<script type="module" nonce="{nonce}">import "report/main.js";</script>\n</html>\n'


def _templates() -> "Environment":
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    return Environment(
        loader=FunctionLoader(lambda name: asset(f"report/{name}")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Compiling the templates is most of the cost of a small page.
    )
