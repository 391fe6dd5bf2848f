"""What can be known to go wrong with an assertion before any model is called."""

import re
from dataclasses import dataclass, field

from promptjury.common.problems import Problem
from promptjury.common.values import as_text, count
from promptjury.grading.assertion import Assertion
from promptjury.grading.bindings import ANSWER
from promptjury.grading.context import Context
from promptjury.grading.definitions import templates_in
from promptjury.grading.metric import Metric, PlannedRequest

_PLACEHOLDER = re.compile(r"\{\{-?\s*(?P<name>[^\W\d]\w*)[^{}]*\}\}")


@dataclass
class Inspection:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    requests: list[PlannedRequest] = field(default_factory=list)
    """What it would send to its models, to ask their providers whether they take it."""


def inspect(assertion: Assertion, context: Context) -> Inspection:
    """Looks at one case, which has no answer yet. Raises Problem where the case cannot fill a template in."""
    found = Inspection()
    groups = [each for each in _with_members(assertion) if each.members]
    in_negated_group = [member for group in groups if group.common.negate for member in _with_members(group)]
    for each in _with_members(assertion):
        # Logs differ in length, and one that is too short costs only its own case.
        if isinstance(each.turn, int) and each.turn > context.turn_count and not context.output_fields:
            turns = count(context.turn_count, "turn")
            message = f"the assertion grades turn {each.turn}, but this case has only {turns}"
            found.errors.append(Problem(message, "Lower `turn`, or add turns under `conversation`."))
        metric = each.metric_for(context, unknown=ANSWER)
        if metric is None:
            continue
        found.errors += filter(None, [metric.lacks_in_prompt(context), metric.lacks(context)])
        found.warnings += metric.likely_mistakes(context)
        if context.turn_count > 1 and _bans_last_reply_only(each, metric):
            message = "this ban reads only the last reply, so it would miss what was said in an earlier turn"
            found.warnings.append(Problem(message, "Add `turn: all` to read every reply, or else `turn: last`."))
        found.requests += metric.planned_requests(context)
        if not each.templated and not each.members:
            _check_placeholders(each, metric, context, found, is_ban=metric.claims_absence or each in in_negated_group)
    return found


def inspect_without_case(assertion: Assertion, context: Context) -> Inspection:
    """Finds what is wrong whatever the cases turn out to be."""
    found = Inspection()
    for each in _with_members(assertion):
        metric = each.metric_for(context, unknown=each.own_variables)
        problem = metric.lacks_in_prompt(context) if metric else None
        if problem:
            found.errors.append(problem)
    return found


def reads_only_its_templates(assertion: Assertion) -> bool:
    """Whether `inspect` finds the same for any two cases that fill the assertion's templates in alike."""
    hooks = ("lacks", "likely_mistakes", "planned_requests")
    has_own_checks = any(getattr(assertion.metric_class, hook) is not getattr(Metric, hook) for hook in hooks)
    return assertion.templated and not (assertion.members or assertion.turn or has_own_checks)


def _bans_last_reply_only(assertion: Assertion, metric: Metric) -> bool:
    return assertion.turn is None and metric.claims_absence and not metric.reads_transcript


def _with_members(assertion: Assertion) -> list[Assertion]:
    nested = [each for member in assertion.members for each in _with_members(member)]
    return [assertion, *nested]


def _check_placeholders(
    assertion: Assertion, metric: Metric, context: Context, found: Inspection, *, is_ban: bool
) -> None:
    """A case's own assertion is data, so a template in it is never filled in."""
    text = as_text([key.value for key in templates_in(assertion.definition)])
    names = {*context.case, *ANSWER, "case"}
    placeholder = next((each for each in _PLACEHOLDER.finditer(text) if each["name"] in names), None)
    if placeholder is None:
        return
    message = f"`{placeholder[0]}` is plain text in a case's own assertion, so it is not filled in"
    hint = "Write the value itself, or move the assertion to the suite's `assertions`."
    if not metric.compares_literally:
        found.errors.append(Problem(message, hint))
    elif is_ban:
        braces = r"To ban the braces themselves, use `regex` with `\{\{` and `negate: true`."
        found.errors.append(Problem(message, f"{hint} {braces}"))
    else:
        found.warnings.append(Problem(message, hint))
