"""A pull request through the functions that choose samples and apply the rules, with no files and no calls."""

from alarms.model import SeededModel
from promptjury.comparison.sampling import most_fresh_pairs, next_draws
from promptjury.gate.assessment import Assessor
from promptjury.gate.conclusion import Conclusion
from promptjury.gate.evidence import CaseEvidence
from promptjury.gate.verdict import worst_status
from promptjury.model.comparison import Comparison, Sample, SamplePair
from promptjury.model.gate import RegressionRules

_RULES = RegressionRules()
_PASSING_SCORE = 70


def compare_by_rules(model: SeededModel) -> tuple[str, bool]:
    """The status, and whether the first suite's first case is named as regressed."""
    statuses = []
    is_named = False
    for suite in range(len(model.edits)):
        assessor = _sample(model, suite)
        found = assessor.assess(final=True)
        if found.failed:
            statuses.append("failed")
        elif Conclusion(Comparison(baseline="main"), assessor, found).doubts():
            statuses.append("inconclusive")
        else:
            statuses.append("passed")
        if suite == 0:
            is_named = any(flip.case.position == 0 for flip in found.regressed)
    return worst_status(statuses), is_named


def _sample(model: SeededModel, suite: int) -> Assessor:
    def draw(position: int) -> SamplePair:
        return SamplePair(_graded(model, suite, "base", position), _graded(model, suite, "head", position))

    cases = [CaseEvidence(position, "", draw(position)) for position in range(len(model.edits[suite].base))]
    assessor = Assessor(cases, _RULES, runs_compared=len(model.edits))
    while batch := next_draws(assessor, most_fresh_pairs(_RULES, len(cases))):
        for position, pairs in batch.items():
            fresh = cases[position].fresh
            fresh += [draw(position) for _ in range(pairs - len(fresh))]
    return assessor


def _graded(model: SeededModel, suite: int, side: str, position: int) -> Sample:
    """As the assertions in engine.py would grade it."""
    is_right = model.answers_rightly(suite, side, position)
    score = model.judge(is_right) if model.judge_error else 100 * is_right
    passed = score >= _PASSING_SCORE
    return Sample("passed" if passed else "failed", {"check": passed, "other": True}, {"check": score, "other": 100})
