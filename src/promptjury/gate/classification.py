"""Precision, recall and confusions, for a suite that tests a classifier."""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from promptjury.model.attempt import Labels
from promptjury.model.results import CaseResult
from promptjury.model.summary import Classification, ClassScore, Confusion

Answers = Counter[tuple[str, str | None]]
"""Cases by their expected and their predicted class."""

_CONFUSIONS_KEPT = 25


class _ClassCounts(NamedTuple):
    right: int
    predicted: int
    expected: int

    @property
    def f1(self) -> Fraction:
        return Fraction(2 * self.right, self.predicted + self.expected)


def labels_of(result: CaseResult) -> Labels | None:
    """A case's most frequent answer among its samples. It is None where no sample got a reply."""
    answers: Answers = Counter()
    for attempt in result.attempts:
        if attempt.labels and attempt.error is None:
            answers[attempt.labels.expected, attempt.labels.predicted] += 1
    if not answers:
        return None
    most_frequent, _ = answers.most_common(1)[0]
    return Labels(*most_frequent)


class ClassTally:
    def __init__(self) -> None:
        self.answered: Answers = Counter()
        self.unanswered: Counter[str] = Counter()
        """The cases that got no reply, by their expected class."""

    def add(self, result: CaseResult) -> None:
        if labels := labels_of(result):
            self.answered[labels.expected, labels.predicted] += 1
        elif labels := result.attempts[0].labels:
            self.unanswered[labels.expected] += 1

    def macro_f1_range(self) -> tuple[Fraction, Fraction]:
        """Macro F1 if the cases that got no reply are all wrong, and if they are all right."""
        wrong: Answers = Counter({(label, None): cases for label, cases in self.unanswered.items()})
        right: Answers = Counter({(label, label): cases for label, cases in self.unanswered.items()})
        return _macro_f1(self.answered + wrong), _macro_f1(self.answered + right)

    def report(self) -> Classification | None:
        total = self.answered.total()
        if not total:
            return None
        classes = _by_class(self.answered)
        scores = [_class_score(label, counts) for label, counts in classes.items()]
        accuracy = sum(counts.right for counts in classes.values()) / total
        return Classification(float(_macro_f1(self.answered)), accuracy, total, scores, self._top_confusions())

    def _top_confusions(self) -> list[Confusion]:
        confusions = [
            Confusion(expected, predicted, cases)
            for (expected, predicted), cases in self.answered.items()
            if expected != predicted
        ]
        confusions.sort(key=lambda each: (-each.count, each.expected, each.predicted is None, each.predicted))
        return confusions[:_CONFUSIONS_KEPT]


def _class_score(label: str, counts: _ClassCounts) -> ClassScore:
    precision = counts.right / counts.predicted if counts.predicted else 0.0
    recall = counts.right / counts.expected if counts.expected else 0.0
    return ClassScore(label, precision, recall, float(counts.f1), counts.expected)


def _by_class(answers: Answers) -> dict[str, _ClassCounts]:
    """Each class that was expected or predicted, as scikit-learn counts them."""
    expected: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    for (label, answer), cases in answers.items():
        expected[label] += cases
        if answer is not None:
            predicted[answer] += cases
    labels = sorted(expected | predicted)
    return {label: _ClassCounts(answers[label, label], predicted[label], expected[label]) for label in labels}


def _macro_f1(answers: Answers) -> Fraction:
    scores = [counts.f1 for counts in _by_class(answers).values()]
    return sum(scores, Fraction(0)) / max(len(scores), 1)
