"""Finds out which fields of a case a suite reads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from promptjury.grading.definitions import paths_read, templates_in
from promptjury.model.suite import AssertionSpec, Expression, Prompt, Suite
from promptjury.targets.bindings import field_path
from promptjury.targets.rendering import strings_in, templates_of
from promptjury.templating import TemplateError, Use, compile_template

_GRADING_NAMES = {"judge", "response"}
"""Assertions and judges read these from the attempt. In any other place they are fields like the rest."""


def fields_read_by_suite(suite: Suite) -> set[str]:
    """Every name that the suite's templates and expressions read. A table's header is expected to have these."""
    names = _fields_read_by_assertions(suite.assertions)
    for judge in suite.judges.values():
        names |= _fields_read_by_prompt(judge)
    names |= fields_read_by(*(expression.text for expression in _own_expressions(suite)))
    names -= _GRADING_NAMES
    names |= _fields_read_by_prompt(suite.prompt)
    if suite.output:
        names |= fields_read_by(suite.output.text)
    if suite.conversation and suite.conversation.user:
        names |= _names(uses_in(suite.conversation.user.goal))
    if prefer := suite.gate.regression_rules.prefer:
        names |= _names(uses_in(prefer.rubric))
    critical = suite.gate.regression_rules.critical
    if isinstance(critical, str):
        names |= fields_read_by(critical)
    return names - {"case"}


def _fields_read_by_assertions(specs: Iterable[AssertionSpec]) -> set[str]:
    names = set()
    for spec in specs:
        names |= _names(uses_in([key.value for key in templates_in(spec.definition)]))
        names |= fields_read_by(*(expression.text for expression in spec.expressions))
    return names


def fields_read_by(*expressions: str) -> set[str]:
    return {field_path(path)[0] for path in paths_read(expressions)}


def fields_searched_for(specs: Iterable[AssertionSpec]) -> set[str]:
    """The fields that assertions put into their `value` as they are, to look for them in the output."""
    values = [key.value for spec in specs for key in templates_in(spec.definition) if key.path[-1] == "value"]
    return _names(use for use in uses_in(values) if use.printed)


def uses_in(value: Any) -> Iterator[Use]:
    """The variables that the strings of a value read, each string being a Jinja template."""
    for text in strings_in(value):
        with suppress(TemplateError):  # it is reported where the value is read
            yield from compile_template(text).uses


def _fields_read_by_prompt(prompt: Prompt) -> set[str]:
    names = {prompt.tools_field} if prompt.tools_field else set()
    for part in prompt.parts:
        if part.inputs is None:
            names |= _names(use for template in templates_of(part) for use in template.uses)
        else:
            names |= fields_read_by(*(expression.text for expression in part.inputs.values()))
    returned = _names(uses_in([handler.returns for handler in prompt.handlers.values()]))
    return names | (returned - {"arguments"})


def _own_expressions(suite: Suite) -> list[Expression]:
    """The expressions that belong to no prompt and no assertion, other than `output`."""
    expressions = [suite.transform]
    if suite.classifier:
        expressions += [suite.classifier.expected, suite.classifier.predicted]
    if suite.calibration:
        expressions.append(suite.calibration.label)
    if suite.conversation:
        expressions.append(suite.conversation.turns)
    return [expression for expression in expressions if expression]


def _names(uses: Iterable[Use]) -> set[str]:
    return {field_path(use.path)[0] for use in uses}
