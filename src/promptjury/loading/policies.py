"""A suite's `verdict` and `policy`, to its Gate."""

from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.loading.manifest.suite import Manifest
from promptjury.loading.manifest.verdict import PolicySpec
from promptjury.model.gate import Gate, Policy, Rule
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.syntax.nodes import Node


def read_gate(project: Project, findings: Findings, manifest: Manifest, node: Node) -> Gate:
    policy = None
    if manifest.policy:
        with findings.at(node["policy"]):
            policy = _read_policy(project, findings, manifest.policy, node["policy"])
    threshold, regression = (
        (manifest.verdict.passing_threshold, manifest.verdict.regression) if manifest.verdict else (None, None)
    )
    return Gate(threshold, regression, policy, node["verdict"]["passing_threshold"].source)


def _read_policy(project: Project, findings: Findings, spec: PolicySpec, node: Node) -> Policy:
    version = spec.version
    if spec.file:
        node = project.parse(project.files.find(spec.file, node.source.file))
        spec = findings.read(PolicySpec, node)
    if not spec.rules:
        raise Problem("a policy file holds its own `rules`", "List them here.", node.source)
    rules: dict[str, Rule] = {}
    for rule, place in zip(spec.rules, node["rules"], strict=True):
        if (name := rule.id or rule.type) in (*rules, "passing_threshold", "regression"):
            findings.error(
                f"two of the gate's checks are called `{name}`", "Give each rule its own `id`.", place.source
            )
        rules[name] = Rule(id=name, source=place.source, **rule.model_dump(exclude={"id"}))
    return Policy(
        tuple(rules.values()),
        digest([rule.model_dump(exclude_none=True) for rule in spec.rules], 16),
        version or spec.version,
    )
