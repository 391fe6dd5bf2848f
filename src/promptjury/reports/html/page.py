"""Puts the page together: its head, the packed cases, then the summary that the same pass made possible."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import json
from msgspec.structs import replace

from promptjury.common.assets import asset
from promptjury.common.limits import MIB
from promptjury.grading.registry import metric_schemas
from promptjury.model.run import Report
from promptjury.reports import phrases
from promptjury.reports.html import bundle, summary
from promptjury.reports.html.packing import MOST_CASES, Packer, block
from promptjury.reports.registry import REPORTERS, reporter

_EXPORTS = ("console", "json", "junit", "github", "markdown")
# Past either limit the page links to the files beside it, rather than render and hold them all a second time.
_EMBEDDED_CASES = 250
_EMBEDDED_BYTES = MIB


@reporter("html", file="index.html")
def render(report: Report) -> Iterator[str]:
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    environment = Environment(
        loader=FunctionLoader(lambda name: asset(f"report/{name}")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        optimized=False,  # compiling is most of the cost of a small page
    )
    environment.globals.update(report=report, phrases=phrases, summary=summary)
    styles, script = bundle.styles(), bundle.script()
    yield environment.get_template("head.html").render(styles=styles, policy=bundle.policy(styles, script))

    total = sum(run.summary.total for run in report.runs)
    packers = [Packer(index, run, total) for index, run in enumerate(report.runs)]
    room = MOST_CASES
    for packer in packers:
        yield from packer.blocks(room)
        room -= packer.cases
    yield block("report", json.encode(_outline(report, packers)))
    if total <= _EMBEDDED_CASES and sum(packer.whole_bytes for packer in packers) <= _EMBEDDED_BYTES:
        yield block("exports", json.encode(_exports(report)))

    yield phrases.printable(environment.get_template("summary.html").render(packers=packers))
    yield f'\n<script type="module">{script}</script>\n</html>\n'


def _outline(report: Report, packers: list[Packer]) -> dict[str, Any]:
    """All that the scripts need but the cases."""
    models = Counter(suite for suite, _ in {(run.suite, run.model) for run in report.runs})
    runs = []
    for packer in packers:
        run = packer.run
        model = ["--model", run.model] if run.model_chosen or models[run.suite] > 1 else []
        runs.append(
            {
                "run": replace(run, results=()),
                "title": phrases.title(run),
                "command": shlex.join(["promptjury", "run", run.argument, *model]),
                "stencil": packer.stencil.texts,
            }
        )
    return {
        "runs": runs,
        "history": report.history,
        "sourceUrl": summary.web_link(report.source_url),
        "files": {name: REPORTERS[name].file for name in _EXPORTS},
        "schemas": metric_schemas(),
    }


def _exports(report: Report) -> dict[str, str]:
    return {name: "".join(REPORTERS[name].render(report)) for name in _EXPORTS}
