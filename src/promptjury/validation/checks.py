"""What can be known to go wrong in a loaded suite without calling a model."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from promptjury.common.problems import Overrun, Problem, Source, suggest
from promptjury.grading.assertion import TEMPLATED_KEYS, Assertion
from promptjury.grading.bindings import ANSWER
from promptjury.grading.context import Context
from promptjury.grading.json_schema import Schema
from promptjury.grading.metrics.rubric_judge import RubricJudge
from promptjury.grading.metrics.tool_call import CallsTool
from promptjury.grading.preview import context_of
from promptjury.model.gate import Rule
from promptjury.model.messages import Reply, Request
from promptjury.model.suite import AssertionSpec, Case, Prompt, Suite
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.targets.rendering import Rendered, case_request, render_case
from promptjury.templating import BLANK, TemplateError
from promptjury.validation.expressions import FormulaChecks
from promptjury.validation.variables import check_variables

_NO_REPLY = Reply("")


class SuiteChecks:
    """`unread` has the keys that a mistake in loading hides. Nothing that they could supply is said to be missing."""

    def __init__(self, project: Project, suite: Suite, findings: Findings, unread: set[str]) -> None:
        self.project, self.suite, self.findings, self.unread = project, suite, findings, unread
        self._schema = Schema(suite.prompt.output_schema) if suite.prompt.output_schema else None
        self._shared = [(spec, Assertion(spec.definition, templated=True)) for spec in suite.assertions]
        self._models = dict.fromkeys(suite.prompt.models, suite.prompt.model_source)
        self._tools = {tool.name for tool in suite.prompt.tools}
        self._refusals_asked: set[object] = set()

    def run(self, selected: Sequence[Case], *, live: bool) -> None:
        """Types come from all the cases, whichever will run. `live` is false for a replay, which needs no provider."""
        suite, findings, stops = self.suite, self.findings, self.findings.stops
        (formulas := FormulaChecks(suite, findings, self.unread)).candidate()
        if "vars" not in self.unread:
            check_variables(suite.prompt, findings, self._names)
        can_render = findings.stops == stops and not self.unread & {"text", "vars"}
        formulas.grading()
        self._judges(formulas.judged)
        self._shadowed_fields()
        for case in selected:
            try:
                self._case(case, can_render)
            except Overrun as overrun:
                findings.add("error", overrun, case.source)
                break
        if not selected:
            self._without_cases()
        self._gate()
        for name, source in {model.partition("/")[0]: at for model, at in reversed(self._models.items())}.items():
            if live and (problem := self.project.provider(name).missing_setup()):
                findings.add("note", problem, source, code="provider_setup")

    @cached_property
    def _names(self) -> set[str] | None:
        """What a template can read of the cases, where that is known."""
        if not self.suite.cases or "vars" in self.unread:
            return None
        return {"case", "id", "metadata", *self.suite.prompt.vars}.union(*(case.fields for case in self.suite.cases))

    def _judges(self, judged: dict[str, list[Case]]) -> None:
        shared = self.suite.prompt.vars
        for alias, judge in self.suite.judges.items():
            fields = self._names and {*self._names, *ANSWER, "input"}
            check_variables(
                replace(judge, vars=shared | judge.vars) if _is_unmapped(judge) else judge,
                self.findings,
                fields,
                judged.get(alias, ()),
            )
            for name in sorted(judge.vars.keys() & shared.keys()) if _is_unmapped(judge) else ():
                if judge.vars[name] != shared[name]:
                    message = f"the candidate's var `{name}` would take the place of this judge's"
                    self.findings.error(message, "Rename one.", judge.source)
            for model in judge.models if alias in judged else ():
                self._models.setdefault(model, judge.model_source)

    def _shadowed_fields(self) -> None:
        for spec, assertion in self._shared:
            for name in assertion.variables & ANSWER & (self._names or set()):
                message = f"`{name}` here is the model's, but the cases have a field of that name too"
                self.findings.error(message, f"Write {{{{case.{name}}}}} for the case's, or rename it.", spec.source)

    def _case(self, case: Case, can_render: bool) -> None:
        if not (case.assertions or self._shared or "assertions" in self.unread):
            hint = "Add `assertions` to it or to the suite."
            self.findings.error("this case has no assertion, so it could never fail", hint, case.source)
        rendered = Rendered("unread", (), {})
        try:
            if can_render:
                rendered = render_case(self.suite.prompt, case)
                self._requests(case, rendered)
        except Overrun:
            raise
        except Problem as problem:
            self.findings.add("error", problem, case.source)
        context = context_of(self.suite.prompt, case, rendered, self._schema, _NO_REPLY)
        for spec, assertion in self._shared:
            self._assertion(spec, assertion, case, context)
        for spec in case.assertions:
            self._assertion(spec, Assertion(spec.definition), case, context)
            self._literal(spec, case)

    def _literal(self, spec: AssertionSpec, case: Case) -> None:
        texts = (text for key in TEMPLATED_KEYS if isinstance(text := spec.definition.get(key), str))
        if blank := next((each for text in texts for each in BLANK.finditer(text) if each[1] in case.fields), None):
            message = f"`{blank[0]}` is plain text in a case's own assertion"
            self.findings.add("warning", Problem(message, "For the field's value, move it to the suite."), spec.source)

    def _assertion(self, spec: AssertionSpec, assertion: Assertion, case: Case, context: Context) -> None:
        try:
            metric = assertion.preview(context)
        except Overrun:
            raise
        except Problem as problem:
            if self._names is None:
                return
            if isinstance(problem, TemplateError) and (unknown := assertion.variables - ANSWER - self._names):
                hint = suggest(min(unknown), self._names - {"case", "id", "metadata"}) or "Give the cases that field."
                self.findings.error(f"no case has the variable `{min(unknown)}`", hint, spec.source)
            else:
                message = f"{problem.message} (for the assertion at {spec.source.file}:{spec.source.line})"
                self.findings.error(message, problem.hint, case.source)
            return
        if metric and (lack := metric.lacks(context)):
            self.findings.add("error", lack, case.source if assertion.variables or case.documents else spec.source)
        if isinstance(metric, CallsTool) and self._tools and metric.name not in self._tools:
            absent = Problem(f"the prompt has no tool `{metric.name}`", suggest(metric.name, self._tools))
            self.findings.add("warning", absent, spec.source)
        if isinstance(metric, RubricJudge) and (judge := self._judge_of(metric, spec)) and case.documents:
            self._refusal(judge, metric.request(context), case.source)

    def _without_cases(self) -> None:
        """What is wrong with the assertions whatever the cases turn out to be."""
        context = Context("", output_schema=self._schema)
        for spec, assertion in self._shared:
            if (
                assertion.type == "schema"
                and (metric := assertion.preview(context))
                and (lack := metric.lacks(context))
            ):
                self.findings.add("error", lack, spec.source)

    def _requests(self, case: Case, rendered: Rendered) -> None:
        # What a provider refuses is a matter of kinds, so one case of each kind is asked about.
        kind = case.documents, tuple([(message.role, bool(message.tool_calls)) for message in rendered.messages])
        if kind in self._refusals_asked or "model" in self.unread:
            return
        for model in self.suite.prompt.models:
            application = self.project.provider(model).is_application
            if not (
                rendered.messages
                or application
                or case.documents
                or self.suite.prompt.builder
                or self.suite.conversation
            ):
                hint = "Give the suite a `prompt.template`, or the case `messages`."
                raise Problem("there is nothing to send for this case", hint)
            request = case_request(self.suite.prompt, case, rendered, application=application)
            self._refusal(model, request, case.source if case.documents or case.messages else self.suite.prompt.source)
        self._refusals_asked.add(kind)

    def _refusal(self, model: str, request: Request, source: Source) -> None:
        if problem := self.project.provider(model).refuses(replace(request, model=model.partition("/")[2])):
            self.findings.add("error", problem, source)

    def _judge_of(self, metric: RubricJudge, spec: AssertionSpec) -> str | None:
        if judge := metric.provider_id or self.suite.default_judge:
            self._models.setdefault(judge, spec.source)
        elif not self.project.config.defaults.judge:
            hint = f"Add `provider_id`, or `defaults.judge` in {CONFIG}."
            self.findings.error("this judge has no model", hint, spec.source)
        return judge

    def _gate(self) -> None:
        gate = self.suite.gate
        unread = self.unread & {"verdict", "passing_threshold", "regression", "policy", "rules"}
        if gate.passing_threshold is None and not gate.rules and gate.regression != "fail" and not unread:
            hint = "Add `verdict: {passing_threshold: 0.9}`, or a policy."
            lack = Problem("nothing gates this suite, so it cannot fail", hint)
            self.findings.add("warning", lack, self.suite.source, code="no_gate")
        for rule in gate.rules:
            if rule.type == "macro_f1" and not self.suite.classifier and "classification" not in self.unread:
                hint = "Add `classification: {expected: CEL, predicted: CEL}`."
                self.findings.error("`macro_f1` needs classes", hint, rule.source)
            if self.suite.cases and not self.unread & {"assertions", "cases"}:
                self._names_in(rule)

    def _names_in(self, rule: Rule) -> None:
        cases = self.suite.cases
        if rule.metric:
            specs = (*self.suite.assertions, *(spec for case in cases for spec in case.assertions))
            names = {spec.definition.get(key) or "" for spec in specs for key in ("type", "label")} - {""}
            if rule.metric not in names:
                message = f"no assertion has the type or label `{rule.metric}`"
                self.findings.error(message, suggest(rule.metric, names), rule.source)
        if wanted := {rule.group_by} if rule.group_by else {*(rule.metadata or ())}:
            known = {key for case in cases for key in case.metadata}
            for key in sorted(wanted - known):
                hint = f"{suggest(key, known)} `dataset.metadata` copies columns into it.".strip()
                lack = Problem(f"no case has `{key}` in its metadata, so this rule cannot be measured", hint)
                self.findings.add("warning", lack, rule.source)


def _is_unmapped(prompt: Prompt) -> bool:
    return any(part.inputs is None for part in prompt.parts)
