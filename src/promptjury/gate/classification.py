"""Precision, recall and confusions, for a suite that tests a classifier."""

from collections import Counter
from fractions import Fraction

from promptjury.model.results import CaseResult
from promptjury.model.summary import Classification, ClassScore, Confusion

Pairs = Counter[tuple[str, str | None]]
"""Cases by expected and predicted class."""

_CONFUSIONS_KEPT = 25


class ClassTally:
    def __init__(self) -> None:
        self.answered: Pairs = Counter()
        self.unanswered: Counter[str] = Counter()

    def add(self, result: CaseResult) -> None:
        """With several samples, a case's prediction is its most frequent one."""
        labelled = [(attempt.labels, attempt.error) for attempt in result.attempts if attempt.labels]
        if answers := Counter((labels.expected, labels.predicted) for labels, error in labelled if error is None):
            self.answered[answers.most_common(1)[0][0]] += 1
        elif labelled:
            self.unanswered[labelled[0][0].expected] += 1

    def macro_f1_range(self) -> tuple[Fraction, Fraction]:
        """With the cases that got no reply all wrong, and all right."""
        wrong: Pairs = Counter({(label, None): n for label, n in self.unanswered.items()})
        right: Pairs = Counter({(label, label): n for label, n in self.unanswered.items()})
        return _macro_f1(self.answered + wrong), _macro_f1(self.answered + right)

    def report(self) -> Classification | None:
        if not (total := self.answered.total()):
            return None
        rows = _by_class(self.answered)
        classes = [
            ClassScore(label, hits / (predicted or 1), hits / (support or 1), 2 * hits / (predicted + support), support)
            for label, (hits, predicted, support) in rows.items()
        ]
        mistakes = sorted(
            (item for item in self.answered.items() if item[0][0] != item[0][1]),
            key=lambda item: (-item[1], str(item[0])),
        )
        confusions = [Confusion(*pair, n) for pair, n in mistakes[:_CONFUSIONS_KEPT]]
        accuracy = sum(hits for hits, _, _ in rows.values()) / total
        return Classification(float(_macro_f1(self.answered)), accuracy, total, classes, confusions)


def _by_class(pairs: Pairs) -> dict[str, tuple[int, int, int]]:
    """Hits, predictions and support of each class that was expected or predicted, as scikit-learn counts them."""
    support, predicted = Counter[str](), Counter[str]()
    for (expected, answer), n in pairs.items():
        support[expected] += n
        if answer is not None:
            predicted[answer] += n
    return {label: (pairs[label, label], predicted[label], support[label]) for label in sorted(support | predicted)}


def _macro_f1(pairs: Pairs) -> Fraction:
    scores = [Fraction(2 * hits, predicted + support) for hits, predicted, support in _by_class(pairs).values()]
    return sum(scores, Fraction(0)) / (len(scores) or 1)
