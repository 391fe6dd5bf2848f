"""How a change weakens the gate itself, which no comparison of outputs would show."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from promptjury.common.values import count, digest, some_of
from promptjury.loading.assertions import fields_read
from promptjury.model.gate import Gate
from promptjury.model.suite import AssertionSpec, Case, Sampling, Suite


def loosened_gate(old: Gate, new: Gate) -> Iterator[str]:
    if (threshold := old.passing_threshold) is not None:
        if new.passing_threshold is None:
            yield f"the passing threshold of {threshold:g} was removed"
        elif new.passing_threshold < threshold:
            yield f"the passing threshold fell from {threshold:g} to {new.passing_threshold:g}"
    if old.regression_mode == "fail" != new.regression_mode:
        yield "a regression no longer fails the suite"
    for rule in old.rules:
        measure = replace(rule, id="", minimum=None, maximum=None, source=None)
        alike = [each for each in new.rules if replace(each, id="", minimum=None, maximum=None, source=None) == measure]
        if not alike:
            yield f"the rule {rule.id} was removed, or measures something else"
        elif (minimum := max(each.minimum or 0 for each in alike)) < (rule.minimum or 0):
            yield f"the minimum of the rule {rule.id} fell from {rule.minimum:g} to {minimum:g}"
        elif (maximum := min(each.maximum or 0 for each in alike)) > (rule.maximum or 0):
            yield f"the maximum of the rule {rule.id} rose from {rule.maximum:g} to {maximum:g}"


def loosened_suite(old: Suite, new: Suite) -> Iterator[str]:
    yield from loosened_gate(old.gate, new.gate)
    if _share_needed(new.sampling) < _share_needed(old.sampling) and new.sampling.samples > 1:
        yield f"fewer of a case's samples need to pass, under the reducer {new.sampling.reducer}"
    elif new.sampling.samples < old.sampling.samples and old.sampling.reducer == "all":
        yield f"the samples that must all pass fell from {old.sampling.samples} to {new.sampling.samples}"
    if len(new.prompt.models) < len(old.prompt.models):
        yield f"fewer models are tested (no {some_of([m for m in old.prompt.models if m not in new.prompt.models])})"
    if (judges := {*new.judges_of()}) and (replaced := {*old.judges_of()} - judges):
        yield f"{some_of(sorted(replaced))} no longer judges"
    if gone := _missing(old.assertions, new.assertions):
        yield f"{count(len(gone), 'assertion')} of the suite removed or changed ({some_of(gone)})"
    if new.filtered:
        return
    by_id, by_content = {case.id: case for case in new.cases}, {case.digest: case for case in new.cases}
    pairs = [(case, by_id.get(case.id) or by_content.get(case.digest)) for case in old.cases]
    if removed := [case.id for case, now in pairs if now is None]:
        yield f"{count(len(removed), 'case')} removed ({some_of(removed)})"
    checks = fields_read(old.assertions)
    if edited := [case.id for case, now in pairs if now and case.digest != now.digest and checks & _edits(case, now)]:
        yield f"what the assertions read was edited in {count(len(edited), 'case')} ({some_of(edited)})"
    if thinner := [
        case.id
        for case, now in pairs
        if now and case.assertions and _missing(case.assertions, now.assertions + new.assertions)
    ]:
        yield f"assertions removed or changed in {count(len(thinner), 'case')} ({some_of(thinner)})"


def _edits(old: Case, new: Case) -> set[str]:
    return {name for name, value in old.variables.items() if new.fields.get(name, value) != value}


def _share_needed(sampling: Sampling) -> float:
    return {"all": 1, "majority": 0.5, "any": 0}.get(sampling.reducer, sampling.minimum_pass_rate or 0)


def _missing(old: Iterable[AssertionSpec], new: Iterable[AssertionSpec]) -> list[str]:
    """The labels of old assertions that no new one equals, labels aside."""
    kept = {digest(spec.definition | {"label": None}) for spec in new}
    gone = (spec.definition for spec in old if digest(spec.definition | {"label": None}) not in kept)
    return [definition.get("label") or definition["type"] for definition in gone]
