"""How a change weakens the checks that a run must meet."""

from collections.abc import Iterator, Sequence
from datetime import date

from msgspec.structs import replace

from promptjury.common.values import count, some_of
from promptjury.comparison.fields import without_places
from promptjury.model.gate import Gate, KnownFailure, RegressionRules, Rule

_DESCRIBED = {"passing_threshold", "regression", "policy", "regression_rules", "known_failures"}
_UPPER_BOUNDS = ("max_score_drop", "max_cost_increase", "max_latency_increase")
_DESCRIBED_RULES = {"critical", "critical_ids", "slices", *_UPPER_BOUNDS}


def loosened_gate(old: Gate, new: Gate, *, every_case: bool = True) -> list[str]:
    """Without `every_case`, only some cases were selected, so a case that is missing from `new` says nothing."""
    changes = list(_loosened_threshold(old.passing_threshold, new.passing_threshold))
    if old.regression_mode == "fail" and new.regression_mode != "fail":
        changes.append("a regression no longer fails the suite")
    elif old.regression_mode == "report" and new.regression_mode == "off":
        changes.append("a regression is no longer reported")
    for rule in old.rules:
        changes += _loosened_rule(rule, new.rules)
    changes += _loosened_regression_rules(old.regression_rules, new.regression_rules, every_case)
    changes += _new_known_failures(old.known_failures, new.known_failures)
    changes += other_changes(old, new, _DESCRIBED)
    return changes


def other_changes(old: object, new: object, described: set[str]) -> Iterator[str]:
    """Any difference in a field that nobody describes, so that a new setting cannot be changed without a word."""
    for name in getattr(old, "__struct_fields__", ()):
        before = without_places(getattr(old, name))
        after = without_places(getattr(new, name))
        if name in described or before == after:
            continue
        if after is None:
            yield f"`{name}` was removed"
        elif before is None:
            yield f"`{name}` was added"
        else:
            yield f"`{name}` was changed"


def _loosened_threshold(old: float | None, new: float | None) -> Iterator[str]:
    if old is None:
        return
    if new is None:
        yield f"the passing threshold of {old:g} was removed"
    elif new < old:
        yield f"the passing threshold fell from {old:g} to {new:g}"


def _loosened_rule(old: Rule, todays_rules: Sequence[Rule]) -> Iterator[str]:
    successors = [rule for rule in todays_rules if _measure_of(rule) == _measure_of(old)]
    if not successors:
        yield f"the rule {old.id} was removed, or measures something else"
        return
    minimum = max(rule.minimum or 0 for rule in successors)
    maximum = min(rule.maximum or 0 for rule in successors)
    if minimum < (old.minimum or 0):
        yield f"the minimum of the rule {old.id} fell from {old.minimum:g} to {minimum:g}"
    elif old.maximum is not None and maximum > old.maximum:
        yield f"the maximum of the rule {old.id} rose from {old.maximum:g} to {maximum:g}"


def _measure_of(rule: Rule) -> Rule:
    return replace(rule, id="", minimum=None, maximum=None, source=None)


def _loosened_regression_rules(old: RegressionRules, new: RegressionRules, every_case: bool) -> Iterator[str]:
    still_critical = set(new.critical_ids)
    lost_ids = [case_id for case_id in old.critical_ids if case_id not in still_critical]
    if old.critical is True and new.critical is not True:
        yield "not every case is critical any more"
    elif new.critical is not True and lost_ids and (every_case or old.critical != new.critical):
        yield f"{count(len(lost_ids), 'case')} no longer critical ({some_of(lost_ids)})"

    lost_slices = [key for key in old.slices if key not in new.slices]
    if lost_slices:
        yield f"the cases are no longer compared by {some_of(lost_slices)}"

    for name in _UPPER_BOUNDS:
        before = getattr(old, name)
        after = getattr(new, name)
        if before is not None and after is None:
            yield f"`{name}` was removed"
        elif before is not None and after > before:
            yield f"`{name}` rose from {before:g} to {after:g}"

    described = set(_DESCRIBED_RULES)
    if old.prefer is None:
        described.add("prefer")  # Adding it only tightens the gate.
    if old.max_calls and new.max_calls and new.max_calls > old.max_calls:
        described.add("max_calls")
    yield from other_changes(old, new, described)


def _new_known_failures(old: Sequence[KnownFailure], new: Sequence[KnownFailure]) -> Iterator[str]:
    last_days = {known.id: known.until or date.max for known in old}
    added = [known.id for known in new if known.id not in last_days]
    if added:
        yield f"{count(len(added), 'known failure')} added ({some_of(added)})"
    extended = [known.id for known in new if (known.until or date.max) > last_days.get(known.id, date.max)]
    if extended:
        yield f"{count(len(extended), 'known failure')} allowed for longer ({some_of(extended)})"
