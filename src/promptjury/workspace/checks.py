"""What can be known to go wrong in a loaded suite without calling a model."""

from msgspec.structs import replace

from promptjury.common.problems import Problem, Source, suggest
from promptjury.metrics.assertion import Assertion
from promptjury.metrics.bindings import ANSWER
from promptjury.metrics.json_schema import Schema
from promptjury.metrics.rubric_judge import RubricJudge
from promptjury.providers.exchange import Reply, Request
from promptjury.workspace.findings import Findings
from promptjury.workspace.formula_checks import FormulaChecks
from promptjury.workspace.project import Project
from promptjury.workspace.rendering import Rendered, case_request, context_of, render_case
from promptjury.workspace.suite import AssertionSpec, Case, Suite

_NO_REPLY = Reply("")


class SuiteChecks:
    """`complete` is false after a mistake in loading, when what seems to be missing may only be unread."""

    def __init__(self, project: Project, suite: Suite, findings: Findings, *, complete: bool) -> None:
        self.project, self.suite, self.findings, self.complete = project, suite, findings, complete
        self._schema = Schema(suite.prompt.output_schema) if suite.prompt.output_schema else None
        self._shared = [(spec, Assertion(spec.definition, templated=True)) for spec in suite.assertions]
        self._models = {
            model: prompt.model_source for prompt in (suite.prompt, *suite.judges.values()) for model in prompt.models
        }
        self._refusals_asked: set[object] = set()

    def run(self, *, live: bool) -> None:
        """`live` is false for a replay, which needs no provider to be set up."""
        stops = self.findings.stops
        formulas = FormulaChecks(self.suite, self.findings)
        formulas.run()
        for alias in self.suite.judges.keys() - formulas.aliases_used:
            for model in set(self.suite.judges[alias].models) - set(self.suite.prompt.models):
                self._models.pop(model, None)
        self._shadowed_fields()
        can_render = self.complete and self.findings.stops == stops
        for case in self.suite.cases:
            self._case(case, can_render)
        if self.complete:
            self._gate()
        for name, source in {model.partition("/")[0]: source for model, source in self._models.items()}.items():
            if live and (problem := self.project.provider(name).missing_setup()):
                self.findings.add("note", problem, source, code="provider_setup")

    def _shadowed_fields(self) -> None:
        for spec, assertion in self._shared:
            for name in assertion.variables & ANSWER:
                if any(name in case.fields for case in self.suite.cases):
                    message = f"`{name}` here is the model's, but the cases have a field of that name too"
                    self.findings.error(
                        message, f"Write {{{{case.{name}}}}} for the case's, or rename the field.", spec.source
                    )

    def _case(self, case: Case, can_render: bool) -> None:
        if self.complete and not (case.assertions or self._shared):
            self.findings.error(
                "this case has no assertion, so it could never fail",
                "Add `assertions` to it or to the suite.",
                case.source,
            )
        rendered = Rendered("unread", (), {})
        try:
            if can_render:
                rendered = render_case(self.suite.prompt, case)
                self._requests(case, rendered)
        except Problem as problem:
            self.findings.add("error", problem, case.source)
        context = context_of(self.suite.prompt, case, rendered, self._schema, _NO_REPLY)
        for spec, assertion in (*self._shared, *((spec, Assertion(spec.definition)) for spec in case.assertions)):
            try:
                metric = assertion.preview(context)
            except Problem as problem:
                message = f"{problem.message} (for the assertion at {spec.source.file}:{spec.source.line})"
                self.findings.error(message, problem.hint, case.source)
                continue
            if metric and (lack := metric.lacks(context)):
                self.findings.add("error", lack, case.source if assertion.variables or case.documents else spec.source)
            if isinstance(metric, RubricJudge) and (judge := self._judge_of(metric, spec)) and case.documents:
                self._refusal(judge, metric.request(context), case.source)

    def _requests(self, case: Case, rendered: Rendered) -> None:
        # What a provider refuses is a matter of kinds, so one case of each kind is asked about.
        kind = case.documents, tuple([(message.role, bool(message.tool_calls)) for message in rendered.messages])
        if kind in self._refusals_asked:
            return
        for model in self.suite.prompt.models:
            application = self.project.provider(model).is_application
            if not (rendered.messages or application or case.documents):
                raise Problem(
                    "there is nothing to send for this case",
                    "Give the suite a `prompt.template`, or the case `messages`.",
                )
            self._refusal(model, case_request(self.suite.prompt, case, rendered, application=application), case.source)
        self._refusals_asked.add(kind)

    def _refusal(self, model: str, request: Request, source: Source) -> None:
        if problem := self.project.provider(model).refuses(replace(request, model=model.partition("/")[2])):
            self.findings.add("error", problem, source)

    def _judge_of(self, metric: RubricJudge, spec: AssertionSpec) -> str | None:
        if not (judge := metric.provider_id or self.suite.default_judge):
            self.findings.error(
                "this judge has no model", "Add `provider_id`, or `defaults.judge` in promptjury.yaml.", spec.source
            )
        elif self.complete:
            self._models.setdefault(judge, spec.source)
            return judge
        return None

    def _gate(self) -> None:
        suite, gate = self.suite, self.suite.gate
        if gate.passing_threshold is None and not gate.rules and gate.regression != "fail":
            ungated = Problem(
                "nothing gates this suite, so it cannot fail", "Add `verdict: {passing_threshold: 0.9}`, or a policy."
            )
            self.findings.add("warning", ungated, suite.source)
        for rule in gate.rules:
            if rule.type == "macro_f1" and not suite.classifier:
                self.findings.error(
                    "`macro_f1` needs classes", "Add `classification: {expected: CEL, predicted: CEL}`.", rule.source
                )
            if rule.metric and suite.cases:
                specs = (*suite.assertions, *(spec for case in suite.cases for spec in case.assertions))
                if rule.metric not in (
                    names := {spec.definition.get(key) or "" for spec in specs for key in ("type", "label")}
                ):
                    self.findings.error(
                        f"no assertion has the type or label `{rule.metric}`",
                        suggest(rule.metric, names - {""}),
                        rule.source,
                    )
