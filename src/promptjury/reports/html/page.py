"""Puts the page together: its head, the summary, the packed cases and the scripts."""

from collections.abc import Iterator

from markupsafe import Markup
from msgspec import json

from promptjury.common.assets import asset
from promptjury.common.limits import MIB
from promptjury.reports.html import assets
from promptjury.reports.html.packing import MOST_CASES, RunPacker, block
from promptjury.reports.html.summary import summary_view
from promptjury.reports.html.summary_markup import body
from promptjury.reports.html.views.report import EXPORT_TITLES, report_view
from promptjury.reports.overview import Overview
from promptjury.reports.registry import REPORTERS, overview_reporter
from promptjury.reports.terminal import printable

# Past either limit, the page links to the other formats' files and does not hold a second copy of them.
_EMBEDDED_CASES = 250
_EMBEDDED_BYTES = MIB


@overview_reporter("html", file="index.html")
def render(overview: Overview) -> Iterator[str]:
    report = overview.report
    summary = printable(str(body(summary_view(overview))))
    nonce = assets.nonce_for(summary)
    yield _head(report.status, nonce)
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


def _head(status: str, nonce: str) -> str:
    template = Markup(asset("report/head.html"))
    policy = assets.security_policy(nonce)
    return str(template.format(status=status.capitalize(), styles=Markup(assets.styles()), nonce=nonce, policy=policy))
