"""How a change weakens a suite's own grading or gate, which no comparison of outputs would show.

Both sides are graded by today's rules. So every field of a suite is compared, unless it is listed as harmless here.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from promptjury.common.values import count, digest, same, some_of
from promptjury.comparison.fields import Mentions, mentioned_by_grading, prompt_content
from promptjury.comparison.gate_changes import loosened_gate, other_changes
from promptjury.comparison.rows import RowPairs
from promptjury.grading.definitions import models_needed
from promptjury.model.suite import AssertionSpec, Case, Prompt, Sampling, Suite
from promptjury.targets.rendering import variables_of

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
    lost = _lost_assertions(old.assertions, new.assertions)
    if lost:
        changes.append(f"{count(len(lost), 'assertion')} of the suite removed or changed ({some_of(lost)})")
    changes += _moved_labels(old, new)
    changes += _grading_in_the_prompt(old, new, graded)
    changes += _changed_cases(old, new, rows, graded)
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
        if alias in new.judges and prompt_content(judge) != prompt_content(new.judges[alias]):
            yield f"the prompt of the judge {alias} was changed"


def _lost_assertions(old: Iterable[AssertionSpec], new: Iterable[AssertionSpec]) -> list[str]:
    """The names of the old assertions that no new one equals. A new label is no change."""
    kept = {_identity(spec) for spec in new}
    lost = [spec.definition for spec in old if _identity(spec) not in kept]
    return [definition.get("label") or definition["type"] for definition in lost]


def _identity(spec: AssertionSpec) -> str:
    return digest(spec.definition | {"label": None})


def _moved_labels(old: Suite, new: Suite) -> Iterator[str]:
    """A rule or a calibration that names a label measures whichever assertions have it."""
    named = Mentions([rule for rule in old.gate.rules if rule.type == "evaluator_score"], old.calibration)
    before = _labelled_assertions(old)
    after = _labelled_assertions(new)
    existing = {_identity(spec) for spec in old.assertions} & {_identity(spec) for spec in new.assertions}
    for label, identities in before.items():
        if label in named and label in after and (after[label] ^ identities) & existing:
            yield f"the label {label} now stands for another assertion"


def _labelled_assertions(suite: Suite) -> dict[str, set[str]]:
    identities = defaultdict(set)
    for spec in suite.assertions:
        if spec.definition.get("label"):
            identities[spec.definition["label"]].add(_identity(spec))
    return dict(identities)


def _grading_in_the_prompt(old_suite: Suite, new_suite: Suite, graded: Mentions) -> Iterator[str]:
    """Each side runs its own prompt, but some parts of the prompt also decide what passes."""
    old = old_suite.prompt
    new = new_suite.prompt
    if old.output_schema and not _demands_all_of(new.output_schema, old.output_schema):
        yield "the output schema no longer demands all that it did"
    edited_vars = sorted(_edited_keys(old.vars, old.vars | new.vars))
    for reader, mentions in (
        ("the assertions read", graded),
        ("the conversation reads", Mentions(old_suite.conversation)),
    ):
        names = [name for name in edited_vars if name in mentions and not _was_a_column_of(old_suite, new, name)]
        if names:
            yield f"`vars` that {reader} were edited ({some_of(names)})"
    if "input" in graded:
        old_inputs = _inputs_of(old)
        edited_inputs = _edited_keys(old_inputs, old_inputs | _inputs_of(new))
        names = sorted(name for name in edited_inputs if name in graded)
        if names:
            yield f"`inputs` that the assertions read were edited ({some_of(names)})"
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


def _changed_cases(old_suite: Suite, new: Suite, rows: RowPairs[Case], graded: Mentions) -> Iterator[str]:
    if rows.removed and not new.filtered:
        yield _about([case.id for case in rows.removed], "{cases} removed")

    new_expectations = []
    new_inputs = []
    new_metadata = []
    fewer_assertions = []
    newly_excused = []
    known_failures = {known.id for known in new.gate.known_failures}
    old_vars = old_suite.prompt.vars
    asked = _fields_asked(old_suite)
    for old, case in rows.pairs:
        if old.digest != case.digest:
            edited = rows.edited_fields(old, case)
            for name in rows.gained_fields(old, case):
                has_only_moved = name in old_vars and same(old_vars[name], case.fields[name])
                if not has_only_moved and (name in graded or name in asked):
                    edited.add(name)
            lost = old.variables.keys() - case.fields.keys() - rows.renamed_fields.keys() - new.prompt.vars.keys()
            if any(name in graded for name in edited | lost):
                new_expectations.append(case.id)
            elif edited or _has_other_attachments(old, case):
                new_inputs.append(case.id)
        if old.metadata != case.metadata and any(key in graded for key in _edited_keys(old.metadata, case.metadata)):
            new_metadata.append(case.id)
        if old.assertions and _lost_assertions(old.assertions, case.assertions + new.assertions):
            fewer_assertions.append(case.id)
        if case.id in known_failures and old.id != case.id:
            newly_excused.append(old.id)

    if new_expectations:
        yield _about(new_expectations, "what the assertions read was edited in {cases}")
    if new_inputs:
        yield _about(new_inputs, "the input was edited in {cases}")
    if new_metadata:
        yield _about(new_metadata, "metadata that the gate reads was edited in {cases}")
    if fewer_assertions:
        yield _about(fewer_assertions, "assertions removed or changed in {cases}")
    if newly_excused:
        yield _about(newly_excused, "{cases} took the id of a known failure")


def _fields_asked(suite: Suite) -> set[str]:
    """The variables of the suite's prompt. A row that gains one asks something else than it did."""
    names = set(suite.prompt.vars)
    for part in suite.prompt.parts:
        names.update(variables_of(part))
    return names


def _has_other_attachments(old: Case, new: Case) -> bool:
    old_documents = [document.digest for document in old.documents]
    new_documents = [document.digest for document in new.documents]
    return old_documents != new_documents or bool(old.messages and old.messages != new.messages)


def _edited_keys(old: dict[str, Any], new: dict[str, Any]) -> set[str]:
    return {key for key in old.keys() | new.keys() if not same(old.get(key), new.get(key))}


def _about(case_ids: list[str], sentence: str) -> str:
    return f"{sentence.format(cases=count(len(case_ids), 'case'))} ({some_of(case_ids)})"
