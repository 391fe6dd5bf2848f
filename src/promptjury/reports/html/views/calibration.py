"""The figures of the Calibration view, and the suite that reads a reader's marks."""

import json
from pathlib import PurePosixPath

from msgspec import Struct

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.calibration import Agreement, CalibrationResult, ConfusionMatrix, Disagreement
from promptjury.model.run import Run
from promptjury.model.summary import AssertionTally, Check
from promptjury.reports import phrases
from promptjury.reports.html.views.parts import NO_FIGURE, Bar, Range, Tile, mean_score

_ENOUGH_LABELS = 50


class DisagreementRow(Struct):
    case_id: str
    agreement: str
    people: str
    assertion: str
    score: str


class ThresholdView(Struct):
    advice: str
    bars: list[Bar]


class CalibrationView(Struct, kw_only=True):
    assertion: str
    check: Check | None
    tiles: list[Tile]
    notes: list[str]
    matrix: ConfusionMatrix
    threshold: ThresholdView
    disagreements: list[DisagreementRow]


class MarksSuite(Struct):
    """Where the reader's marks on a run go, and a suite that tests one of the run's assertions against them."""

    folder: str
    dataset_file: str
    text: str


def marks_suite(run: Run) -> MarksSuite:
    source = PurePosixPath(run.source.file)
    dataset_file = f"{source.name.partition('.')[0]}-marks.jsonl"
    # An assertion that scores on a scale, as a judge does, is the one most worth testing.
    tally = max(run.summary.assertions, key=lambda each: each.graded, default=AssertionTally("LABEL", ""))
    label = _quoted(tally.label)
    use = f"use: {_quoted(source.name)}"
    if tally.label != tally.type:  # `use` can pick an assertion only by a label that was written for it.
        use += f", label: {label}"
    lines = [
        f"dataset: {{file: {_quoted(dataset_file)}}}",
        "output: case.marked_output",
        f"assertions: [{{{use}}}]",
        f'calibration: {{assertion: {label}, label: case.human == "good"}}',
    ]
    return MarksSuite(str(source.parent), dataset_file, "\n".join(lines))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def calibration(run: Run) -> CalibrationView | None:
    result = run.calibration
    if result is None:
        return None
    return CalibrationView(
        assertion=result.assertion,
        check=next((check for check in run.checks if check.type == "calibration"), None),
        tiles=calibration_tiles(result),
        notes=_notes(result),
        matrix=result.matrix,
        threshold=_threshold(result),
        disagreements=[_disagreement_row(each) for each in result.disagreements],
    )


def calibration_tiles(result: CalibrationResult) -> list[Tile]:
    kappa = NO_FIGURE if result.kappa is None else f"{figures.rounded(result.kappa, 2):.2f}"
    return [
        _agreement_tile("Agreement on people's passes", result.on_passes),
        _agreement_tile("Agreement on people's failures", result.on_failures),
        Tile("Cohen's kappa", kappa, "0 is chance, and 1 is full agreement"),
    ]


def _rate(agreement: Agreement) -> str:
    return figures.rate(agreement.agreed, agreement.total) if agreement.total else NO_FIGURE


def _agreement_tile(name: str, agreement: Agreement) -> Tile:
    if not agreement.total:
        return Tile(name, NO_FIGURE, "no case has this label")
    note = f"{agreement.agreed:,} of {agreement.total:,} · {phrases.rate_interval(agreement.interval)}"
    return Tile(name, _rate(agreement), note)


def _notes(result: CalibrationResult) -> list[str]:
    notes = []
    if min(result.on_passes.total, result.on_failures.total) < _ENOUGH_LABELS:
        notes.append(f"With so few labels the intervals are wide. {_ENOUGH_LABELS} of each kind are a good start.")
    if result.unlabelled:
        notes.append(f"{count(result.unlabelled, 'case has', 'cases have')} no label.")
    if result.errored:
        notes.append(f"The assertion gave no verdict on {count(result.errored, 'labelled case')}.")
    return notes


def _threshold(result: CalibrationResult) -> ThresholdView:
    best = result.best_threshold
    if best is None:
        advice = "No threshold can be suggested. That needs graded scores, and enough cases with each label."
        return ThresholdView(advice, [])
    advice = (
        f"A threshold of {best.threshold:g} agrees best with these labels. "
        "Its figures are estimated on cases that did not help to choose it."
    )
    now = "now" if result.threshold is None else f"now, at {result.threshold:g}"
    bars = [
        _agreement_bar(f"Passes {now}", result.on_passes),
        _agreement_bar(f"Passes at {best.threshold:g}", best.on_passes),
        _agreement_bar(f"Failures {now}", result.on_failures),
        _agreement_bar(f"Failures at {best.threshold:g}", best.on_failures),
    ]
    return ThresholdView(advice, bars)


def _agreement_bar(name: str, agreement: Agreement) -> Bar:
    text = f"{agreement.agreed:,} of {agreement.total:,}"
    return Bar(name=name, figure=_rate(agreement), text=text, range=Range(agreement.rate or 0, *agreement.interval))


def _disagreement_row(disagreement: Disagreement) -> DisagreementRow:
    score = mean_score(disagreement.score)
    if disagreement.human_passed:
        return DisagreementRow(disagreement.case_id, "wrongly_failed", "passed", "failed", score)
    return DisagreementRow(disagreement.case_id, "wrongly_passed", "failed", "passed", score)
