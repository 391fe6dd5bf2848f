"""The summary as markup. It needs no script, so it can be read where scripts are blocked."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from markupsafe import Markup

from promptjury.reports.edits import Passage
from promptjury.reports.html.elements import Child, element, join
from promptjury.reports.html.run_card import CaseLine, CheckLine, KnownFailureLine, RunCard, Span
from promptjury.reports.html.summary import CaseList, EditView, RunLine, SummaryView
from promptjury.reports.html.views.parts import Tile

T = TypeVar("T")

_WARNINGS_SHOWN = 3
_RUNS_SHOWN = 5
_EDITS_SHOWN = 3
_WORD_TAGS = {"removed": "del", "added": "ins"}
_WITHOUT_SCRIPTS = "With JavaScript, this page also shows every case, charts and history."


def body(page: SummaryView) -> Markup:
    report = page.overview.report
    summary = element(
        "div.page",
        _verdict(page),
        _warnings(page.overview.warnings + report.notices),
        _runs(page.runs),
        element("div.answers", _worst_cases(page.cases), _edits(page.edits)),
        _projects(page.cards_by_project),
        element("noscript", element("p.notice", _WITHOUT_SCRIPTS)),
        element("p.colophon", f"promptjury {report.tool_version}"),
        id="summary",
        tabindex="-1",
    )
    header = element("header", element("span.brand", "promptjury"), id="top")
    other_views = element("div", id="view", tabindex="-1", hidden=True)
    return join([header, element("main", summary, other_views)])


def _link(text: str, url: str | None) -> Child:
    return element("a", text, href=url) if url else text


def _badge(status: str, text: str) -> Markup:
    return element(f"span.badge.plain.{status}", text)


def _bar(spans: list[Span]) -> Markup:
    rectangles = [element(f"rect.{span.kind}", x=span.x, width=span.width) for span in spans]
    return element("svg.bar", rectangles, aria_hidden="true")


def _first_few(items: Sequence[T], shown: int, draw: Callable[[Sequence[T]], Child]) -> Child:
    """The others are folded."""
    others = items[shown:]
    if not others:
        return draw(items)
    return [draw(items[:shown]), element("details.fold", element("summary", f"{len(others):,} more"), draw(others))]


def _verdict(page: SummaryView) -> Markup:
    ci_link = [" · ", _link("CI run", page.ci_link)] if page.ci_link else None
    return element(
        f"section.verdict.{page.overview.tone}",
        element("h1", element("b", page.heading), " — ", page.overview.answer),
        element("p.net-change", page.change),
        element("p.facts", page.facts, ci_link),
    )


def _warnings(warnings: list[str]) -> Child:
    if not warnings:
        return None
    paragraphs = _first_few(warnings, _WARNINGS_SHOWN, lambda some: [element("p", text) for text in some])
    return element("div.warnings.warning", paragraphs)


def _runs(lines: list[RunLine]) -> Child:
    if not lines:
        return None
    rows = _first_few(lines, _RUNS_SHOWN, lambda some: element("ol.run-lines", [_run_line(line) for line in some]))
    return element("section.card.runs", element("h2.unseen", "Runs, worst first"), rows)


def _run_line(line: RunLine) -> Markup:
    row = line.row
    points = [element(f"b.toned.{line.shift.tone}", line.shift.text), " points"] if line.shift else None
    return element(
        "li",
        _badge(row.tone, row.verdict),
        _link(row.title, line.link),
        element("span.tally", _bar(line.bar), row.passed),
        element("span.points", points),
        element("span.note", row.note, title=row.note),
    )


def _worst_cases(cases: CaseList | None) -> Child:
    if cases is None:
        return None
    more = element("a.more", f"{cases.more:,} more", href=cases.link) if cases.more else None
    heading = element("div.row", element("h2", cases.title), more)
    return element("section.card.answer", heading, _case_lines(cases.lines), id="worst")


def _case_lines(lines: list[CaseLine]) -> Child:
    return element("ol.worst", [_case_line(line) for line in lines]) if lines else None


def _case_line(line: CaseLine) -> Markup:
    return element(
        "li",
        _badge(line.state.replace(" ", "_"), line.state),
        element("div.case-name", _link(line.name, line.link), " ", element("small", line.note)),
        element("p", line.reason, element("small", line.other_reasons), title=line.reason),
    )


def _edits(edits: list[EditView]) -> Child:
    if not edits:
        return None
    blocks = _first_few(edits, _EDITS_SHOWN, lambda some: [_edit(edit) for edit in some])
    return element("section.card.answer", element("h2", "What changed"), blocks, id="edits")


def _edit(edit: EditView) -> Markup:
    parts = []
    for file, passages in groupby(edit.passages, key=lambda passage: passage.file):
        parts.append(element("h3", file or "The prompt", " ", element("small", f"in {edit.suites}")))
        parts += [_passage(passage) for passage in passages]
    title = f"The whole diff, with {edit.more:,} more" if edit.more else "The whole diff"
    patch = element("pre.patch", [element(f"span.{line.kind}", f"{line.text}\n") for line in edit.diff])
    diff = element("details.fold", element("summary", title), patch, open=edit.shows_diff)
    return element("div.edit", parts, diff)


def _passage(passage: Passage) -> Markup:
    words: list[Child] = []
    for piece in passage.pieces:
        if piece.kind in _WORD_TAGS:
            changed = piece.text.rstrip()
            words += [element(_WORD_TAGS[piece.kind], changed), piece.text.removeprefix(changed) or " "]
        else:
            words.append(piece.text)
    return element("p.passage", words)


def _projects(cards_by_project: dict[str | None, list[RunCard]]) -> Child:
    parts = []
    for project, cards in cards_by_project.items():
        needs_heading = project or len(cards_by_project) > 1
        parts.append(element("h2.project" if needs_heading else "h2.unseen", project or "Suites"))
        parts += [_card(card) for card in cards]
    return parts


def _card(card: RunCard) -> Markup:
    run = card.run
    title = element(
        "summary",
        element(f"span.badge.{run.status}", run.status),
        element("span.name", element("b", run.suite), " ", element("span", card.subtitle)),
        element("span.tally", card.tally, _bar(card.bar)),
    )
    counts = [element(f"a.badge.{each.kind}", each.text, href=each.link) for each in card.counts]
    return element(
        "details.run.card",
        title,
        element("dl.tiles", [_tile(tile) for tile in card.tiles]),
        _gate(card),
        _known_failures(card.known_failures),
        element("section", element("h3", "Cases ", element("span.counts", counts)), _case_lines(card.cases)),
        open=card.is_open,
    )


def _tile(tile: Tile) -> Markup:
    return element("div", element("dt", tile.name), element("dd.value", tile.value), element("dd", tile.note))


def _gate(card: RunCard) -> Markup:
    source = element("small", _link(card.run.source.file, card.source_link))
    return element(
        "section",
        element("h3", "Gate ", source, " ", element("small", card.run.description)),
        element("ul.checks", [_check(line) for line in card.checks]),
        [element("p.caveat", caveat) for caveat in card.caveats],
    )


def _check(line: CheckLine) -> Markup:
    check = line.check
    return element(
        "li",
        _badge(check.status, check.status),
        element("b", _link(check.id, line.link)),
        element("span", check.reason),
        element("span.tally", line.bound, _bar(line.bar)) if line.bound else None,
    )


def _known_failures(lines: list[KnownFailureLine]) -> Child:
    if not lines:
        return None
    note = element("small", "They run, but count toward no check until they expire.")
    items = [_known_failure(line) for line in lines]
    return element("section", element("h3", "Known failures ", note), element("ul.checks.known", items))


def _known_failure(line: KnownFailureLine) -> Markup:
    known = line.known
    return element(
        "li",
        _badge(line.tone, known.state),
        element("b", _link(known.id, line.link)),
        element("span", known.reason),
        element("span.tally", f"until {known.until}") if known.until else None,
    )
