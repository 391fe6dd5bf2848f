"""`--omit-outputs`: the records with no input, no output, and nothing that could quote either."""

from functools import partial

from msgspec.structs import replace

from promptjury.common.problems import Diagnostic
from promptjury.common.values import digest
from promptjury.model.attempt import Attempt, Labels
from promptjury.model.grades import AssertionResult
from promptjury.model.results import CaseResult
from promptjury.model.run import Run
from promptjury.storage.views import Mapped

_OMITTED = "details omitted"


def omit_outputs(run: Run) -> Run:
    if run.outputs_omitted:
        return run
    keys = {key for rule in run.gate.rules for key in (*(rule.metadata or ()), rule.group_by or "")}
    keys |= {key.partition(".")[0] for key in keys}
    stopped = run.stopped and run.stopped.partition(": ")[0]  # what follows is the provider's own text
    return replace(
        run,
        outputs_omitted=True,
        stopped=stopped,
        reason=run.reason.replace(run.stopped, stopped) if run.stopped and stopped else run.reason,
        classification=run.classification and replace(run.classification, classes=[], confusions=[]),
        comparison=run.comparison and replace(run.comparison, prompt_diff=""),
        thumbnails={},
        results=Mapped(partial(_case, keys), run.results),
    )


def omit_details(found: Diagnostic) -> Diagnostic:
    """A mistake in a case is shown with the case's own text."""
    if not found.code:
        found = replace(found, message=f"this is not valid; {_OMITTED}", hint="`promptjury validate` shows them.")
    return replace(found, excerpt="")  # a suite on one line has its cases there too


def _case(metadata_keys: set[str], result: CaseResult) -> CaseResult:
    """Of the metadata, it keeps the keys that the policy reads, which a merge needs."""
    base = result.base and replace(result.base, attempts=list(map(_attempt, result.base.attempts)))
    metadata = {key: value for key, value in result.metadata.items() if key in metadata_keys}
    return replace(
        result,
        variables={},
        metadata=metadata,
        messages=(),
        documents=(),
        attempts=list(map(_attempt, result.attempts)),
        base=base,
    )


def _attempt(attempt: Attempt) -> Attempt:
    labels = attempt.labels
    return replace(
        attempt,
        output=None,
        error=attempt.error and f"no reply to grade; {_OMITTED}",
        thinking=None,
        tool_calls=(),
        metadata={},
        artifacts=[],
        labels=labels
        and Labels(digest(labels.expected, 12), None if labels.predicted is None else digest(labels.predicted, 12)),
        assertions=list(map(_assertion, attempt.assertions)),
    )


def _assertion(assertion: AssertionResult) -> AssertionResult:
    judges = tuple(replace(call, reply="", reasoning=None) for call in assertion.judges)
    return replace(assertion, reason=_OMITTED, leaves=(), judges=judges)
