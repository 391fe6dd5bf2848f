"""Reading people's labels for a calibration, and making sure that the judge cannot see them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from promptjury.cel import EvaluationError, ExpressionError, compile_expression
from promptjury.common.problems import Problem, Source, suggest
from promptjury.common.values import MISSING, dig, quote
from promptjury.grading.assertion import Assertion
from promptjury.grading.case_paths import CasePath, read_by_expressions, read_by_prompt, read_by_strings
from promptjury.grading.context import Context
from promptjury.grading.definitions import expressions_in, judges_read, templates_in
from promptjury.model.suite import AssertionSpec, Case, Suite
from promptjury.targets.bindings import case_bindings


def human_verdict(suite: Suite, case: Case) -> bool | None:
    """True where people passed the case. It is None where the case has no label."""
    value = _label_value(suite, case)
    return value if isinstance(value, bool) else None


def without_label(suite: Suite, context: Context) -> Context:
    """The context for the assertion that is being calibrated, so that no template or plugin can come upon the label."""
    variables = context.variables
    for path in _label_paths(suite):
        variables = _without(variables, path)
    context = replace(context, variables=variables, metadata=variables.get("metadata", {}))
    if suite.output and context.transcript:  # a stored output has the case's metadata as its own
        context.transcript = context.transcript.with_metadata(context.metadata)
        context.reply = context.transcript.reply
    return context


def _without(value: Any, path: CasePath) -> Any:
    key, *rest = path
    if not isinstance(value, dict) or key not in value:
        return value
    if rest and isinstance(value[key], dict):
        return value | {key: _without(value[key], tuple(rest))}
    return {name: each for name, each in value.items() if name != key}


def calibration_problems(suite: Suite) -> list[Problem]:
    """The mistakes that would make a calibration meaningless. Each has its source."""
    if not suite.calibration:
        return []
    name = suite.calibration.assertion
    source = suite.calibration.label.source
    labels = [Assertion(spec.definition, templated=True).label for spec in suite.assertions]
    if name not in labels:
        hint = suggest(name, labels) or "Add it to the suite's `assertions`."
        return [Problem(f"`calibration` names `{name}`, but no assertion of the suite has that label", hint, source)]
    if labels.count(name) > 1:
        return [Problem(f"several assertions are called `{name}`", "Give each a `label` of its own.", source)]
    try:
        compile_expression(suite.calibration.label.text)
    except ExpressionError:  # validation reports it, with its place
        return []
    return [*_leaks(suite, suite.assertions[labels.index(name)]), *_label_problems(suite, source)]


def _label_value(suite: Suite, case: Case) -> object:
    """A blank or missing field is no label. `case.human == "good"` would take it for a failure."""
    assert suite.calibration
    program = compile_expression(suite.calibration.label.text)
    fields = case.fields_with(suite.prompt.vars)
    values = [dig(fields, ".".join(path)) for path in _label_paths(suite)]
    if values and all(value is MISSING or value is None or str(value).strip() == "" for value in values):
        return None
    try:
        return program.evaluate(case_bindings(fields))
    except EvaluationError as error:
        return error


def _label_problems(suite: Suite, source: Source) -> Iterator[Problem]:
    verdicts = set()
    for case in suite.cases:
        value = _label_value(suite, case)
        if not isinstance(value, bool | None):
            found = f"cannot be worked out ({value})" if isinstance(value, Exception) else f"gives {quote(value)}"
            hint = 'It must give true or false, as `case.human == "good"` does.'
            yield Problem(f"for this case, `calibration.label` {found}", hint, case.source)
            return
        verdicts.add(value)
    assert suite.calibration
    kinds_needed = 1 if suite.calibration.minimum is None else 2
    if suite.cases and not suite.filtered and len(verdicts - {None}) < kinds_needed:
        lacking = "failed" if True in verdicts else "passed"
        hint = "Check the expression against the labels' spelling, and label some cases of both kinds."
        yield Problem(f"by `calibration.label`, there is no case that people {lacking}", hint, source)


def _label_paths(suite: Suite) -> set[CasePath]:
    assert suite.calibration
    return read_by_expressions([suite.calibration.label.text]) - {()}


def _leaks(suite: Suite, spec: AssertionSpec) -> Iterator[Problem]:
    label_paths = _label_paths(suite)
    for path in sorted(_paths_shown(suite, spec)):
        for label in sorted(label_paths):
            shared = min(len(path), len(label))
            if path[:shared] == label[:shared]:
                read = f"`{'.'.join(path)}`" if path else "the whole case"
                message = f"the assertion reads {read}, so it would see the label that it is tested against"
                yield Problem(message, "Pass it only the fields that it needs, by name.", spec.source)
                return


def _paths_shown(suite: Suite, spec: AssertionSpec) -> set[CasePath]:
    """What the assertion and its named judges read of the case, by themselves or through the prompt or the output."""
    expressions = [key.text for key in expressions_in(spec.definition)]
    expressions += [expression.text for expression in (suite.transform, suite.output) if expression]
    templates = [key.value for key in templates_in(spec.definition)]
    paths = read_by_expressions(expressions) | read_by_strings(templates)
    for alias in judges_read(spec.definition, suite.judges):
        paths |= read_by_prompt(suite.judges[alias])
    return paths | read_by_prompt(suite.prompt)
