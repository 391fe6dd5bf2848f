"""JUnit XML: a testsuite for each run, with a testcase for each check of the gate and one for each case."""

from collections.abc import Iterator
from html import escape
from itertools import chain, islice
from xml.etree.ElementTree import Element, tostring

import junit_xml

from promptjury.common.problems import Source
from promptjury.common.values import clip
from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.model.summary import Check
from promptjury.reports import cases, details, phrases
from promptjury.reports.overview import run_warnings
from promptjury.reports.registry import reporter
from promptjury.reports.terminal import log_safe_xml, printable

_CASES_AT_ONCE = 500
"""junit-xml builds its tree in memory, so a large run is written in batches."""
_OUTPUT_LENGTH = 2800


@reporter("junit", file="junit.xml")
def render(report: Report) -> Iterator[str]:
    return map(log_safe_xml, _document(report))


def _document(report: Report) -> Iterator[str]:
    """The two outer elements are ours, because junit-xml gives them an attribute that JUnit's schema rejects."""
    counts = [_counts(run) for run in report.runs]
    totals = {name: sum(each[name] for each in counts) for name in ("tests", "failures", "errors")}
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield _start_tag("testsuites", name="promptjury", **totals)
    for run, run_counts in zip(report.runs, counts, strict=True):
        name = _text(phrases.title(run))
        seconds = f"{run.summary.total_latency_ms / 1000:.3f}"
        yield _start_tag("testsuite", name=name, time=seconds, **run_counts)
        yield _children(junit_xml.TestSuite(name, properties=_properties(run)))
        testcases = _testcases(run)
        while batch := list(islice(testcases, _CASES_AT_ONCE)):
            yield _children(junit_xml.TestSuite(name, batch))
        yield "</testsuite>\n"
    yield "</testsuites>\n"


def _start_tag(tag: str, **attributes: object) -> str:
    pairs = [f'{name}="{escape(str(value))}"' for name, value in attributes.items()]
    return f"<{tag} {' '.join(pairs)}>\n"


def _children(suite: junit_xml.TestSuite) -> str:
    element: Element = suite.build_xml_doc()
    for testcase in element.iter("testcase"):  # junit-xml leaves out a time of zero, which some readers need
        testcase.set("time", f"{float(testcase.get('time', 0)):.3f}")
    fragment = Element(None)  # type: ignore[type-var]  # ElementTree writes only the children of a nameless element
    for child in element:
        child.tail = "\n"
        fragment.append(child)
    return tostring(fragment, encoding="unicode")


def _properties(run: Run) -> dict[str, str]:
    properties = {"status": run.status, "reason": run.reason, "pass_rate": phrases.pass_rate(run.summary)}
    for tally in run.summary.assertions:
        if tally.graded and tally.mean_score is not None:
            properties[f"mean_score.{tally.name}"] = phrases.score(tally.mean_score)
    notes = [*run_warnings(run), *phrases.caveats(run), *details.facts(run)]
    for number, note in enumerate(notes, start=1):
        properties[f"note.{number}"] = note
    return {_text(name): _text(value) for name, value in properties.items()}


def _checks(run: Run) -> list[Check]:
    """A run that is inconclusive for a reason outside its checks gets one more check, which says so."""
    explained = not run.stopped and any(check.status == "inconclusive" for check in run.checks)
    if run.status != "inconclusive" or explained:
        return run.checks
    verdict = Check(id="verdict", type="verdict", status="inconclusive", reason=run.reason, source=run.source)
    return [*run.checks, verdict]


def _counts(run: Run) -> dict[str, int]:
    checks = [check.status for check in _checks(run)]
    failed = run.summary.failed
    errored = len(run.results) - run.summary.passed - failed
    known = _known_failures(run)
    skipped = [result.status for result in run.results if result.id in known] if known else []
    return {
        "tests": len(run.results) + len(checks),
        "failures": failed - skipped.count("failed") + checks.count("failed"),
        "errors": errored - skipped.count("errored") + checks.count("inconclusive"),
        "skipped": len(skipped) + checks.count("skipped"),
    }


def _known_failures(run: Run) -> dict[str, str]:
    """The reason of each by its id. They are written as skipped, as pytest writes an expected failure."""
    return {known.id: known.reason for known in run.summary.known_failures if known.state == "failing"}


def _testcases(run: Run) -> Iterator[junit_xml.TestCase]:
    # Readers split a class name at its last dot, and the names of models and versions have dots of their own.
    group = _text(f"{run.suite.replace('.', '_')}.{run.model.replace('.', '_')}")
    states = cases.CaseStates(run)
    known = _known_failures(run)
    return chain(
        (_check(check, f"{group} gate") for check in _checks(run)),
        (_case(result, states.of(result), known.get(result.id), group) for result in run.results),
    )


def _check(check: Check, group: str) -> junit_xml.TestCase:
    testcase = _testcase(check.id, group, check.source, milliseconds=0)
    reason = _text(check.reason)
    if check.status == "passed":
        testcase.stdout = reason
    elif check.status == "skipped":
        testcase.add_skipped_info(reason, reason)
    elif check.status == "failed":
        testcase.add_failure_info(reason, reason, check.type)
    else:
        testcase.add_error_info(reason, reason, check.type)
    return testcase


def _case(result: CaseResult, state: cases.CaseState, known_reason: str | None, group: str) -> junit_xml.TestCase:
    name = result.name
    if name != result.id:
        name = f"{name} [{result.id}]"  # the id keeps the name unique
    latency = sum(attempt.latency_ms or 0 for attempt in result.attempts)
    testcase = _testcase(name, group, result.source, latency)
    if state == "passed":
        return testcase
    reasons = cases.reasons(result, state)
    message = _text(reasons[0])
    body = _text("\n".join([*reasons, *cases.lined_up_calls(result), *_outputs(result, state)]))
    if known_reason is not None:
        testcase.add_skipped_info(_text(f"known failure: {known_reason}"), body)
    elif result.status == "failed":
        testcase.add_failure_info(message, body, state)
    elif result.status == "errored":
        testcase.add_error_info(message, body, state)
    else:
        testcase.stdout = body
    return testcase


def _outputs(result: CaseResult, state: cases.CaseState) -> Iterator[str]:
    for side in cases.sides(result, state):
        yield f"\n{side.name}:\n{clip(side.text, _OUTPUT_LENGTH)}"


def _testcase(name: str, group: str, source: Source | None, milliseconds: int) -> junit_xml.TestCase:
    place = {"file": _text(source.file), "line": str(source.line)} if source else {}
    return junit_xml.TestCase(_text(name), group, milliseconds / 1000, **place)


def _text(text: str) -> str:
    return printable(text).replace("[[ATTACHMENT", "[ [ATTACHMENT")  # GitLab and Jenkins would obey the tag
