"""JUnit XML: a testsuite for each run, a testcase for each case, and one for each check of the gate."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from xml.etree.ElementTree import Element, tostring

import junit_xml

from promptjury.common.problems import Source
from promptjury.common.values import clip
from promptjury.model.results import CaseResult
from promptjury.model.run import Report, Run
from promptjury.model.summary import Check
from promptjury.reports.phrases import caveats, pass_rate, printable, reasons, standing, telling_attempt, title
from promptjury.reports.registry import reporter
from promptjury.reports.terminal import log_safe_xml

_CASES_AT_ONCE = 500
_OUTPUT_CHARACTERS = 2000


@reporter("junit", file="junit.xml")
def render(report: Report) -> Iterator[str]:
    return map(log_safe_xml, _pieces(report))


def _pieces(report: Report) -> Iterator[str]:
    counts = [_counts(run) for run in report.runs]
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield _start(
        "testsuites",
        name="promptjury",
        **{key: sum(each[key] for each in counts) for key in ("tests", "failures", "errors")},
    )
    for run, counted in zip(report.runs, counts, strict=True):
        name = _text(title(run))
        yield _start("testsuite", name=name, skipped=0, time=f"{run.summary.total_latency_ms / 1000:.3f}", **counted)
        notes = {"status": run.status, "reason": run.reason, "pass_rate": pass_rate(run.summary)}
        notes |= {f"note.{number}": note for number, note in enumerate(caveats(run), start=1)}
        yield _body(junit_xml.TestSuite(name, properties={key: _text(value) for key, value in notes.items()}))
        # Readers split a class name at its last dot, and models and versions are full of dots.
        group = _text(f"{run.suite.replace('.', '_')}.{run.model.replace('.', '_')}")
        cases = chain(
            (_check(check, f"{group} gate") for check in _gate(run)), (_case(result, group) for result in run.results)
        )
        while some := list(islice(cases, _CASES_AT_ONCE)):  # junit-xml builds its tree in memory
            yield _body(junit_xml.TestSuite(name, some))
        yield "</testsuite>\n"
    yield "</testsuites>\n"


def _gate(run: Run) -> list[Check]:
    """A run that is inconclusive for a reason of its own gets a check to say so."""
    if run.status != "inconclusive" or (
        not run.stopped and any(check.status == "inconclusive" for check in run.checks)
    ):
        return run.checks
    return [
        *run.checks,
        Check(id="verdict", type="verdict", status="inconclusive", reason=run.reason, source=run.source),
    ]


def _counts(run: Run) -> dict[str, int]:
    statuses, summary = [check.status for check in _gate(run)], run.summary
    errored = len(run.results) - summary.passed - summary.failed
    return {
        "tests": len(run.results) + len(statuses),
        "failures": summary.failed + statuses.count("failed"),
        "errors": errored + statuses.count("inconclusive"),
    }


def _check(check: Check, group: str) -> junit_xml.TestCase:
    case = _testcase(check.id, group, check.source, 0)
    if check.status == "passed":
        case.stdout = _text(check.reason)
    else:
        _report(case, check.status == "failed", check.type, [check.reason])
    return case


def _case(result: CaseResult, group: str) -> junit_xml.TestCase:
    case = _testcase(result.id, group, result.source, sum(attempt.latency_ms or 0 for attempt in result.attempts))
    if result.status != "passed":
        output = telling_attempt(result.attempts, result.status).output
        shown = [f"\nOutput:\n{clip(output, _OUTPUT_CHARACTERS)}"] if output else []
        _report(case, result.status == "failed", standing(result), [*reasons(result), *shown])
    return case


def _testcase(name: str, group: str, source: Source | None, milliseconds: int) -> junit_xml.TestCase:
    return junit_xml.TestCase(
        _text(name), group, milliseconds / 1000, file=source and _text(source.file), line=source and str(source.line)
    )


def _report(case: junit_xml.TestCase, failed: bool, kind: str, lines: list[str]) -> None:
    (case.add_failure_info if failed else case.add_error_info)(_text(lines[0]), _text("\n".join(lines)), kind)


def _text(text: str) -> str:
    return printable(text).replace("[[ATTACHMENT", "[ [ATTACHMENT")  # which GitLab and Jenkins would obey


def _start(tag: str, **attributes: object) -> str:
    element = Element(tag, {key: str(value) for key, value in attributes.items()})
    return tostring(element, encoding="unicode").removesuffix(" />") + ">\n"


def _body(suite: junit_xml.TestSuite) -> str:
    """The suite's children. Its own element has an attribute that JUnit's schema rejects."""
    children: Iterable[Element] = suite.build_xml_doc()
    for child in children:
        child.tail = "\n"
        if child.tag == "testcase":  # junit-xml leaves out a time of zero, which some readers need
            child.set("time", f"{float(child.get('time', 0)):.3f}")
    wrapper = Element("_")
    wrapper.extend(children)
    return tostring(wrapper, encoding="unicode")[len("<_>") : -len("</_>")]
