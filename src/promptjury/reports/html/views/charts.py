"""The figures of the Charts view."""

from collections import Counter, defaultdict

from msgspec import Struct

from promptjury.common.values import count
from promptjury.model import figures
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.model.summary import AssertionTally, Classification
from promptjury.reports import phrases
from promptjury.reports.html.views.cases import CaseView
from promptjury.reports.html.views.histograms import Histogram, histogram
from promptjury.reports.html.views.parts import Bar, BarPart, Filters, Range

_MOST_GROUPS = 500
_FEW_GROUPS = 12
_MOST_CLASSES_IN_A_MATRIX = 13
"""Twelve classes, and outputs that name none."""
_MOST_CONFUSIONS = 200


class MetadataBars(Struct):
    key: str
    bars: list[Bar]


class Matrix(Struct):
    classes: list[str]
    counts: list[list[int]]
    """A row for each expected class, and in it a count for each predicted class."""


class ClassRow(Struct):
    label: str
    precision: str
    recall: str
    f1: str
    support: str


class ClassifierView(Struct):
    note: str
    confusions: list[Bar]
    matrix: Matrix | None
    classes: list[ClassRow]


class ReliabilityRow(Struct):
    k: int
    pass_at_k: str
    pass_all_k: str


class Charts(Struct, kw_only=True):
    assertions: list[Bar]
    scores: list[Bar]
    metadata: list[MetadataBars]
    reliability: list[ReliabilityRow]
    histograms: list[Histogram]
    classifier: ClassifierView | None
    left_out: list[str]
    """Sentences that say which charts are missing, and why."""


class ChartTally:
    """What the charts need from every case, including those that the page has no room for."""

    def __init__(self) -> None:
        self.scores: list[float] = []
        self.latencies: list[float] = []
        self.class_pairs: Counter[tuple[str, str]] = Counter()
        self.groups: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        """The statuses of the cases, by metadata key and then by group."""

    def add(self, result: CaseResult, view: CaseView) -> None:
        if view.score is not None:
            self.scores.append(view.score)
        for attempt in result.attempts:
            if attempt.origin and attempt.latency_ms is not None:
                self.latencies.append(attempt.latency_ms)
        if view.expected is not None and view.predicted is not None:
            self.class_pairs[view.expected, view.predicted] += 1
        for key, names in view.groups.items():
            groups = self.groups[key]
            if len(groups) <= _MOST_GROUPS:
                for name in names:
                    groups[name][result.status] += 1


def charts(run: Run, tally: ChartTally) -> Charts:
    tallies = run.summary.assertions
    classifier = None
    if run.classification and not run.outputs_omitted:
        classifier = _classifier(run.classification, tally.class_pairs)
    reliability = [
        ReliabilityRow(each.k, figures.percent(each.pass_at_k), figures.percent(each.pass_all_k))
        for each in run.summary.reliability
    ]
    return Charts(
        assertions=_lowest_first([_assertion_bar(each) for each in tallies]),
        scores=_score_bars(tallies),
        metadata=[_metadata_bars(key, groups) for key, groups in tally.groups.items() if _makes_groups(groups)],
        reliability=reliability,
        histograms=_histograms(tally),
        classifier=classifier,
        left_out=_left_out(run),
    )


def _left_out(run: Run) -> list[str]:
    if not run.outputs_omitted:
        return []
    omitted = "This report omits inputs and outputs, so it has charts only for the metadata that the gate reads."
    if not run.classification:
        return [omitted]
    classes = phrases.class_figures(run.classification)
    return [omitted, f"The classes and their confusions are left out too. Over all classes: {classes}."]


def _histograms(tally: ChartTally) -> list[Histogram]:
    found = []
    if tally.scores:
        found.append(histogram("Scores", tally.scores, noun="case", write="{:g}".format, end=100))
    if tally.latencies:
        found.append(histogram("Latency", tally.latencies, noun="attempt", write=phrases.milliseconds))
    return found


def _outcome_bar(name: str, outcomes: Counter[str], filters: Filters | None) -> Bar:
    total = outcomes.total()
    text = f"{outcomes['passed']:,} of {total:,}"
    if outcomes["errored"]:
        text += f", {outcomes['errored']:,} errored"
    parts = [BarPart(status, outcomes[status] / (total or 1)) for status in ("passed", "failed", "errored")]
    return Bar(name=name, figure=figures.rate(outcomes["passed"], total), text=text, parts=parts, filters=filters)


def _lowest_first(bars: list[Bar]) -> list[Bar]:
    return sorted(bars, key=lambda bar: bar.parts[0].share)


def _assertion_bar(tally: AssertionTally) -> Bar:
    name = tally.name or tally.label
    outcomes = Counter(passed=tally.passed, failed=tally.failed, errored=tally.errored)
    return _outcome_bar(name, outcomes, {"assertion": name} if tally.failed else None)


def _score_bars(tallies: list[AssertionTally]) -> list[Bar]:
    bars = []
    for tally in tallies:
        if not tally.graded or tally.mean_score is None:
            continue
        mean = tally.mean_score
        low, high = tally.score_interval or (mean, mean)
        text = f"{phrases.score(low)}–{phrases.score(high)}" if tally.score_interval else "one case"
        scaled = Range(mean / 100, low / 100, high / 100)
        bars.append(Bar(name=tally.name, figure=phrases.score(mean), text=text, range=scaled))
    return bars


def _makes_groups(groups: defaultdict[str, Counter[str]]) -> bool:
    """A key whose values hardly repeat, such as a note, makes no groups."""
    if len(groups) <= _FEW_GROUPS:
        return True
    members = sum(outcomes.total() for outcomes in groups.values())
    return len(groups) <= min(_MOST_GROUPS, members / 2)


def _metadata_bars(key: str, groups: defaultdict[str, Counter[str]]) -> MetadataBars:
    bars = [_outcome_bar(name, outcomes, {f"meta.{key}": name}) for name, outcomes in groups.items()]
    return MetadataBars(key, _lowest_first(bars))


def _classifier(classification: Classification, pairs: Counter[tuple[str, str]]) -> ClassifierView:
    rows = []
    for each in sorted(classification.classes, key=lambda each: each.f1):
        precision, recall, f1 = (f"{figures.rounded(score, 2):.2f}" for score in (each.precision, each.recall, each.f1))
        rows.append(ClassRow(each.label, precision, recall, f1, f"{each.support:,}"))
    return ClassifierView(phrases.class_figures(classification), _confusions(pairs), _matrix(pairs), rows)


def _confusions(pairs: Counter[tuple[str, str]]) -> list[Bar]:
    mistakes = Counter({pair: cases for pair, cases in pairs.items() if pair[0] != pair[1]})
    most = max(mistakes.values(), default=1)
    bars = []
    for (expected, predicted), cases in mistakes.most_common(_MOST_CONFUSIONS):
        filters = {"expected": expected, "predicted": predicted}
        parts = [BarPart("failed", cases / most)]
        bars.append(Bar(name=f"{expected} → {predicted}", text=count(cases, "case"), parts=parts, filters=filters))
    return bars


def _matrix(pairs: Counter[tuple[str, str]]) -> Matrix | None:
    expected = sorted({pair[0] for pair in pairs})
    only_predicted = sorted({pair[1] for pair in pairs}.difference(expected))
    classes = expected + only_predicted
    if not 0 < len(classes) <= _MOST_CLASSES_IN_A_MATRIX:
        return None
    return Matrix(classes, [[pairs[row, column] for column in classes] for row in classes])
