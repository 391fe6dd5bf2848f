"""How a change weakens a suite's own grading or gate, which no comparison of outputs would show.

Both sides are graded by today's rules. So every field of a suite is compared, unless it is listed as harmless here.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from promptjury.common.values import count, same, some_of
from promptjury.comparison.case_changes import changed_cases
from promptjury.comparison.fields import (
    Mentions,
    edited_keys,
    identity_of,
    lost_assertions,
    mentioned_by_grading,
    prompt_content,
)
from promptjury.comparison.gate_changes import loosened_gate, other_changes
from promptjury.comparison.rows import RowPairs
from promptjury.grading.definitions import models_needed
from promptjury.model.suite import Case, Prompt, Sampling, Suite

_HARMLESS = {"name", "source", "argument", "version", "description", "label", "filtered", "case_schema"}
_DESCRIBED = {"prompt", "judges", "default_judge", "assertions", "sampling", "gate", "cases"}
_ONLY_TIGHTEN_WHEN_ADDED = ("calibration", "classifier", "project")
_SCHEMA_ANNOTATIONS = {"description", "title", "examples", "default", "$comment", "$schema"}
_SCHEMA_MAPS = {"properties", "$defs", "definitions", "patternProperties"}


def loosened_suite(old: Suite, new: Suite, rows: RowPairs[Case]) -> list[str]:
    graded = mentioned_by_grading(old)
    changes = loosened_gate(old.gate, new.gate, every_case=not new.filtered)
    changes += _loosened_sampling(old.sampling, new.sampling)
    changes += _changed_judges(old, new)
    lost = lost_assertions(old.assertions, new.assertions)
    if lost:
        changes.append(f"{count(len(lost), 'assertion')} of the suite removed or changed ({some_of(lost)})")
    changes += _moved_labels(old, new)
    changes += _grading_in_the_prompt(old, new.prompt, graded)
    changes += changed_cases(old, new, rows, graded)
    newly_possible = {name for name in _ONLY_TIGHTEN_WHEN_ADDED if getattr(old, name) is None}
    changes += other_changes(old, new, _HARMLESS | _DESCRIBED | newly_possible)
    return changes


def _loosened_sampling(old: Sampling, new: Sampling) -> Iterator[str]:
    if new.samples > 1 and _share_that_must_pass(new) < _share_that_must_pass(old):
        yield f"fewer of a case's samples need to pass, under the reducer {new.reducer}"
    elif old.reducer == "all" and new.samples < old.samples:
        yield f"the samples that must all pass fell from {old.samples} to {new.samples}"
    elif new.reducer == "any" and new.samples > old.samples:
        yield f"a case now has {new.samples} samples, and not {old.samples}, of which one must pass"


def _share_that_must_pass(sampling: Sampling) -> float:
    if sampling.samples == 1:
        return 1
    shares = {"all": 1, "majority": 0.5, "any": 0}
    return shares.get(sampling.reducer, sampling.minimum_pass_rate or 0)


def _changed_judges(old: Suite, new: Suite) -> Iterator[str]:
    todays_models = set(models_needed(new))
    replaced = sorted(set(models_needed(old)) - todays_models)
    if todays_models and replaced:
        yield f"{some_of(replaced)} no longer judges"
    for alias, judge in old.judges.items():
        todays = new.judges.get(alias, judge)
        if prompt_content(judge) != prompt_content(todays):
            yield f"the prompt of the judge {alias} was changed"
        if judge.models != todays.models and todays_models.issuperset(judge.models):
            yield f"the model of the judge {alias} was changed"


def _moved_labels(old: Suite, new: Suite) -> Iterator[str]:
    """A rule or a calibration that names a label measures whichever assertions have it."""
    named = Mentions([rule for rule in old.gate.rules if rule.type == "evaluator_score"], old.calibration)
    before = _labelled_assertions(old)
    after = _labelled_assertions(new)
    existing = {identity_of(spec) for spec in old.assertions} & {identity_of(spec) for spec in new.assertions}
    for label, identities in before.items():
        if label in named and label in after and (after[label] ^ identities) & existing:
            yield f"the label {label} now stands for another assertion"


def _labelled_assertions(suite: Suite) -> dict[str, set[str]]:
    identities = defaultdict(set)
    for spec in suite.assertions:
        if spec.definition.get("label"):
            identities[spec.definition["label"]].add(identity_of(spec))
    return dict(identities)


def _grading_in_the_prompt(old: Suite, new: Prompt, graded: Mentions) -> Iterator[str]:
    """Each side runs its own prompt, but some parts of the prompt also decide what passes."""
    if old.prompt.output_schema and not _demands_all_of(new.output_schema, old.prompt.output_schema):
        yield "the output schema no longer demands all that it did"
    yield from _edited_vars(old, new, graded)
    yield from _edited_inputs(old.prompt, new, graded)
    yield from _changed_tools(old.prompt, new)


def _edited_vars(old: Suite, new: Prompt, graded: Mentions) -> Iterator[str]:
    edited = sorted(edited_keys(old.prompt.vars, old.prompt.vars | new.vars))
    edited = [name for name in edited if not _was_a_column_of(old, new, name)]
    readers = {"the assertions read": graded, "the conversation reads": Mentions(old.conversation)}
    for reader, mentions in readers.items():
        names = [name for name in edited if name in mentions]
        if names:
            yield f"`vars` that {reader} were edited ({some_of(names)})"


def _edited_inputs(old: Prompt, new: Prompt, graded: Mentions) -> Iterator[str]:
    old_inputs = _inputs_of(old)
    edited = edited_keys(old_inputs, old_inputs | _inputs_of(new))
    names = sorted(name for name in edited if name in graded)
    if names and "input" in graded:
        yield f"`inputs` that the assertions read were edited ({some_of(names)})"


def _changed_tools(old: Prompt, new: Prompt) -> Iterator[str]:
    edited_tools = [name for name, handler in old.handlers.items() if new.handlers.get(name) != handler]
    if edited_tools:
        yield f"the answers of {count(len(edited_tools), 'tool')} were changed ({some_of(edited_tools)})"
    if old.tools_field and old.tools_field != new.tools_field:
        yield f"the tools no longer come from the field {old.tools_field}"
    if (old.handlers or old.tools_field) and new.max_steps > old.max_steps:
        yield f"`max_steps` rose from {old.max_steps} to {new.max_steps}"


def _was_a_column_of(suite: Suite, todays_prompt: Prompt, name: str) -> bool:
    """Whether every case had the value that `vars` now has, so that it only moved."""
    value = todays_prompt.vars[name]
    return all(name in case.fields and same(case.fields[name], value) for case in suite.cases)


def _inputs_of(prompt: Prompt) -> dict[str, str]:
    return {name: expression.text for part in prompt.parts for name, expression in (part.inputs or {}).items()}


def _demands_all_of(new: Any, old: Any) -> bool:
    """Whether a JSON Schema still has every constraint of the old one. It may have more."""
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_demands_all_of, new, old))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return same(new, old)
    for keyword, before in old.items():
        after = new.get(keyword)
        if keyword in _SCHEMA_ANNOTATIONS:
            continue
        if keyword == "required" and isinstance(before, list):
            is_kept = all(name in (after or ()) for name in before)
        elif keyword == "enum" and isinstance(after, list):
            is_kept = all(value in before for value in after)
        elif keyword in _SCHEMA_MAPS and isinstance(after, dict) and isinstance(before, dict):
            is_kept = all(_demands_all_of(after.get(name), schema) for name, schema in before.items())
        else:
            is_kept = _demands_all_of(after, before)
        if not is_kept:
            return False
    return True
