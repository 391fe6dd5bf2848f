"""Tries each assertion on each case, as far as that is possible before there is an answer."""

from promptjury.common.problems import Overrun, Problem, Source
from promptjury.grading.assertion import Assertion
from promptjury.grading.bindings import ANSWER
from promptjury.grading.calibration import calibration_problems
from promptjury.grading.context import Context
from promptjury.grading.definitions import models_in
from promptjury.grading.inspection import inspect, inspect_without_case, reads_only_its_templates
from promptjury.grading.json_schema import Schema
from promptjury.grading.metric import PlannedRequest
from promptjury.grading.preview import preview_context
from promptjury.model.suite import AssertionSpec, Case, Suite
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.targets.rendering import Rendered
from promptjury.templating import TemplateError
from promptjury.validation.requests import check_refusal
from promptjury.validation.variables import no_case_has


class AssertionChecks:
    """`names` are those that a template can read of the cases. They are None if the suite has no case."""

    def __init__(self, project: Project, findings: Findings, suite: Suite, names: set[str] | None) -> None:
        self._project = project
        self._findings = findings
        self._suite = suite
        self._names = names or set()
        self._schema = Schema(suite.prompt.output_schema) if suite.prompt.output_schema else None
        self._shared = [(spec, Assertion(spec.definition, templated=True)) for spec in suite.assertions]
        self._any_shared_counts = any(assertion.common.weight for _, assertion in self._shared)
        self._texts_tried: dict[Assertion, set[tuple[object, ...]]] = {
            assertion: set()
            for _, assertion in self._shared
            if reads_only_its_templates(assertion) and "case" not in assertion.variables
        }
        """For each assertion that reads nothing but some fields, the values of those fields that it has been given."""
        self._kinds_asked: set[object] = set()
        """What the providers have been asked about, so that each kind of request is checked once."""

    def check_suite(self) -> None:
        """Finds what is wrong whichever cases are selected."""
        suite = self._suite
        context = Context("", output_schema=self._schema, tools=suite.prompt.tools)
        for spec, assertion in self._shared:
            self._check_has_a_model(spec)
            self._refuse_hidden_fields(spec, assertion)
            if not suite.cases:
                for problem in inspect_without_case(assertion, context).errors:
                    self._findings.add("error", problem, spec.source)
        for problem in calibration_problems(suite):
            self._findings.add("error", problem)

    def check_case(self, case: Case, rendered: Rendered) -> None:
        """Raises Overrun."""
        own = [(spec, Assertion(spec.definition)) for spec in case.assertions]
        if not self._any_shared_counts and not any(assertion.common.weight for _, assertion in own):
            self._refuse_unchecked(case, has_assertions=bool(own or self._shared))
        for spec, _ in own:
            self._check_has_a_model(spec)
        untried = [(spec, each) for spec, each in self._shared if self._needs_a_trial(each, case)] + own
        if untried:
            context = preview_context(self._suite, case, rendered, self._schema)
            for spec, assertion in untried:
                self._try(spec, assertion, case, context)

    def _needs_a_trial(self, assertion: Assertion, case: Case) -> bool:
        """Most assertions only fill in a field or two. After one full trial, it is enough that new texts fit them."""
        tried = self._texts_tried.get(assertion)
        if tried is None:
            return True
        texts = tuple([case.fields.get(name) for name in assertion.variables])
        if not all(type(text) is str for text in texts):
            return True
        if texts in tried:
            return False
        is_first = not tried
        tried.add(texts)
        return is_first or not _can_be_filled_in(assertion, case)

    def _refuse_unchecked(self, case: Case, *, has_assertions: bool) -> None:
        if has_assertions:
            message = "each assertion of this case has `weight: 0`, so it could never fail"
            self._findings.error(message, "Give one a weight above 0.", case.source)
        else:
            message = "this case has no assertion, so it could never fail"
            self._findings.error(message, "Add `assertions` to it or to the suite.", case.source)

    def _check_has_a_model(self, spec: AssertionSpec) -> None:
        if self._suite.default_judge:
            return
        for key in models_in(spec.definition):
            if key.model is None:
                hint = f"Add `{key.path[-1]}: PROVIDER/MODEL`, or `defaults.judge` in {CONFIG}."
                self._findings.error("this judge has no model", hint, spec.source)

    def _refuse_hidden_fields(self, spec: AssertionSpec, assertion: Assertion) -> None:
        for name in sorted(assertion.variables & ANSWER & self._names):
            if not self._is_the_stored_output(name):
                message = f"`{name}` here is the model's, but the cases have a field of that name too"
                hint = f"Write {{{{case.{name}}}}} for the case's field. For the model's, rename the field."
                self._findings.error(message, hint, spec.source)

    def _is_the_stored_output(self, name: str) -> bool:
        """Under `output: case.output`, the field and the model's output are the same text."""
        expression = self._suite.output
        return name == "output" and expression is not None and expression.text.removeprefix("case.") == "output"

    def _try(self, spec: AssertionSpec, assertion: Assertion, case: Case, context: Context) -> None:
        try:
            inspection = inspect(assertion, context)
        except Overrun:
            raise
        except Problem as unfilled:
            self._texts_tried.pop(assertion, None)  # so that each case with the same mistake is reported
            self._report_unfilled(unfilled, spec, assertion, case)
            return
        for problem in inspection.errors:
            counts_turns = assertion.turn and self._suite.conversation
            depends_on_the_case = assertion.variables or spec.expressions or case.documents or counts_turns
            self._findings.add("error", problem, case.source if depends_on_the_case else spec.source)
        for problem in inspection.warnings:
            self._findings.add("warning", problem, spec.source)
        for planned in inspection.requests:
            self._ask_provider(planned, case, case.source if case.documents else spec.source)

    def _report_unfilled(self, problem: Problem, spec: AssertionSpec, assertion: Assertion, case: Case) -> None:
        unknown = assertion.variables - ANSWER - self._names
        if unknown and isinstance(problem, TemplateError):
            self._findings.add("error", no_case_has(min(unknown), self._names), spec.source)
        else:
            message = f"{problem.message} (for the assertion at {spec.source.file}:{spec.source.line})"
            self._findings.error(message, problem.hint, case.source)

    def _ask_provider(self, planned: PlannedRequest, case: Case, source: Source) -> None:
        named, request = planned
        model = named or self._suite.default_judge
        kind = (model, source, case.documents)
        if model and kind not in self._kinds_asked:
            self._kinds_asked.add(kind)
            check_refusal(self._project, self._findings, model, request, source)


def _can_be_filled_in(assertion: Assertion, case: Case) -> bool:
    """Raises Overrun."""
    try:
        assertion.metric_for(Context("", variables=case.fields), unknown=ANSWER)
    except Overrun:
        raise
    except Problem:
        return False
    return True
