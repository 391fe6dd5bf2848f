"""Checks that a suite has a gate, and that each rule of the gate can be measured."""

from promptjury.common.problems import Problem, suggest
from promptjury.grading.pairwise import pairwise_problems
from promptjury.model.gate import Rule
from promptjury.model.suite import Suite
from promptjury.project.findings import Findings


def check_gate(suite: Suite, findings: Findings) -> None:
    if not _is_gated(suite):
        hint = "Add `verdict: {passing_threshold: 0.9}`, or a policy."
        lack = Problem("nothing gates this suite, so it cannot fail", hint)
        findings.add("warning", lack, suite.source, code="no_gate")
    for problem in pairwise_problems(suite):
        findings.add("error", problem)
    for rule in suite.gate.rules:
        if rule.type == "macro_f1" and not suite.classifier:
            hint = "Add `classification: {expected: CEL, predicted: CEL}`."
            findings.error("`macro_f1` needs to know each case's class", hint, rule.source)
        if suite.cases:
            _check_metric(rule, suite, findings)
            _check_metadata(rule, suite, findings)


def _is_gated(suite: Suite) -> bool:
    gate = suite.gate
    calibrates = suite.calibration is not None and suite.calibration.minimum is not None
    return gate.passing_threshold is not None or bool(gate.rules) or gate.regression == "fail" or calibrates


def _check_metric(rule: Rule, suite: Suite, findings: Findings) -> None:
    if not rule.metric:
        return
    specs = suite.all_assertions()
    names = {spec.definition[key] for spec in specs for key in ("type", "label") if spec.definition.get(key)}
    if rule.metric not in names:
        findings.error(f"no assertion has the type or label `{rule.metric}`", suggest(rule.metric, names), rule.source)


def _check_metadata(rule: Rule, suite: Suite, findings: Findings) -> None:
    wanted = {rule.group_by} if rule.group_by else set(rule.metadata or ())
    known = {key for case in suite.cases for key in case.metadata} if wanted else set()
    for key in sorted(wanted - known):
        hint = f"{suggest(key, known)} `dataset.metadata` copies columns into the metadata.".strip()
        findings.warning(f"no case has `{key}` in its metadata, so this rule cannot be measured", hint, rule.source)
