"""The checks of a loaded suite, in phases. Each phase needs what was checked before it to be sound."""

from collections.abc import Sequence

from promptjury.common.problems import Overrun
from promptjury.loading.loader import Phase
from promptjury.model.suite import Case, Suite
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.validation.assertions import AssertionChecks
from promptjury.validation.expressions import ExpressionChecks
from promptjury.validation.fields import check_fields
from promptjury.validation.gate import check_gate
from promptjury.validation.requests import RequestChecks
from promptjury.validation.setup import check_setup
from promptjury.validation.variables import check_candidate_variables, check_judge_variables, known_names


def check_suite(
    project: Project, findings: Findings, suite: Suite, selected: Sequence[Case], through: Phase, *, live: bool
) -> None:
    """Names and types come from all the suite's cases, but only the `selected` ones are rendered.

    `live` is false for a replay, which needs no provider to be set up.
    """
    if through < Phase.REQUESTS:
        return
    names = known_names(suite)
    expressions = ExpressionChecks(suite, findings)
    stops_before = findings.stops
    expressions.check_candidate()
    check_candidate_variables(suite, findings, names)
    check_fields(project, findings, suite, has_all_assertions=through >= Phase.GRADING)
    can_render = findings.stops == stops_before

    assertions = None
    if through >= Phase.GRADING:
        judged = expressions.check_grading()
        check_judge_variables(suite, findings, names, judged)
        assertions = AssertionChecks(project, findings, suite, names)
        assertions.check_suite()
    if can_render:
        _check_cases(selected, findings, RequestChecks(project, findings, suite), assertions)
    if through >= Phase.GATE:
        check_gate(suite, findings)
    if live:
        check_setup(project, findings, suite)


def _check_cases(
    cases: Sequence[Case], findings: Findings, requests: RequestChecks, assertions: AssertionChecks | None
) -> None:
    for case in cases:
        try:
            rendered = requests.check(case)
            if rendered and assertions:
                assertions.check_case(case, rendered)
        except Overrun as overrun:
            findings.add("error", overrun, case.source)
            return  # each further case would take as long
