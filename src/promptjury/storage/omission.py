"""`--omit-outputs`: the records with no input, no output, and nothing that could quote either."""

from functools import partial

from msgspec.structs import replace

from promptjury.common.problems import Diagnostic
from promptjury.common.values import digest
from promptjury.model.attempt import Attempt, Labels
from promptjury.model.comparison import Comparison
from promptjury.model.gate import Gate
from promptjury.model.grades import AssertionResult, JudgeCall
from promptjury.model.preference import CasePreference
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.storage.views import Mapped

_OMITTED = "details omitted"


def omit_outputs(run: Run) -> Run:
    if run.outputs_omitted:
        return run
    quotes = _quotes_in_reasons(run)
    return replace(
        run,
        outputs_omitted=True,
        stopped=run.stopped and _without(quotes, run.stopped),
        reason=_without(quotes, run.reason),
        checks=[replace(check, reason=_without(quotes, check.reason)) for check in run.checks],
        classification=run.classification and replace(run.classification, classes=[], confusions=[]),
        comparison=run.comparison and _comparison(run.comparison, quotes),
        thumbnails={},
        results=Mapped(partial(_case, _metadata_keys(run.gate)), run.results),
    )


def omit_details(found: Diagnostic) -> Diagnostic:
    """A mistake in a case is shown with the case's own text."""
    if not found.code:
        found = replace(found, message=f"this is not valid; {_OMITTED}", hint="`promptjury validate` shows them.")
    return replace(found, excerpt="")  # a suite on one line has its cases there too


def _quotes_in_reasons(run: Run) -> dict[str, str]:
    """The texts that the run's reasons may hold and that come from a case or a provider, with what stands for each."""
    quotes = {}
    if run.stopped:
        quotes[run.stopped] = run.stopped.partition(": ")[0]  # what follows is the provider's own text
    if run.comparison and run.comparison.base_error:
        quotes[run.comparison.base_error] = _OMITTED
    classes = [part.name for part in run.comparison.parts if part.kind == "class"] if run.comparison else []
    for name in sorted(classes, key=len, reverse=True):
        quotes[f"the class {name}"] = f"class {_disguised(name)}"
    return quotes


def _without(quotes: dict[str, str], text: str) -> str:
    for quote, stand_in in quotes.items():
        text = text.replace(quote, stand_in)
    return text


def _disguised(label: str) -> str:
    """Equal classes stay equal, so that a merge can still count them."""
    return digest(label, 12)


def _metadata_keys(gate: Gate) -> set[str]:
    """The keys that the gate reads, which a merge needs."""
    keys = set(gate.regression_rules.slices)
    for rule in gate.rules:
        keys.update(rule.metadata or ())
        if rule.group_by:
            keys.add(rule.group_by)
    return keys | {key.partition(".")[0] for key in keys}


def _comparison(comparison: Comparison, quotes: dict[str, str]) -> Comparison:
    parts = [replace(part, name=_disguised(part.name)) if part.kind == "class" else part for part in comparison.parts]
    return replace(
        comparison,
        prompt_diff="",
        base_error="",
        reason=_without(quotes, comparison.reason),
        broken_rules=[replace(rule, reason=_without(quotes, rule.reason)) for rule in comparison.broken_rules],
        unchecked=[_without(quotes, note) for note in comparison.unchecked],
        parts=parts,
    )


def _case(metadata_keys: set[str], result: CaseResult) -> CaseResult:
    return replace(
        result,
        variables={},
        metadata={key: value for key, value in result.metadata.items() if key in metadata_keys},
        messages=(),
        documents=(),
        attempts=list(map(_attempt, result.attempts)),
        base=result.base and replace(result.base, attempts=list(map(_attempt, result.base.attempts))),
        preference=result.preference and _preference(result.preference),
    )


def _attempt(attempt: Attempt) -> Attempt:
    return replace(
        attempt,
        output=None,
        error=attempt.error and f"no reply to grade; {_OMITTED}",
        halted=attempt.halted and _OMITTED,
        thinking=None,
        tool_calls=(),
        messages=(),
        metadata={},
        artifacts=[],
        labels=attempt.labels and _labels(attempt.labels),
        assertions=list(map(_assertion, attempt.assertions)),
    )


def _labels(labels: Labels) -> Labels:
    predicted = None if labels.predicted is None else _disguised(labels.predicted)
    return Labels(_disguised(labels.expected), predicted)


def _assertion(assertion: AssertionResult) -> AssertionResult:
    return replace(
        assertion,
        reason=_OMITTED,
        transformed=None,
        leaves=(),
        calls=(),
        judges=tuple(map(_judge_call, assertion.judges)),
        members=tuple(map(_assertion, assertion.members)),
    )


def _preference(preference: CasePreference) -> CasePreference:
    return replace(preference, error=preference.error and _OMITTED, judges=tuple(map(_judge_call, preference.judges)))


def _judge_call(call: JudgeCall) -> JudgeCall:
    return replace(call, reply="", reasoning=None, rubric=None)
