"""From a suite's `verdict`, `policy` and `known_failures` to its Gate."""

from msgspec.structs import replace

from promptjury.common.problems import Problem, suggest
from promptjury.common.values import MISSING, dig, digest
from promptjury.loading.datasets.filters import where
from promptjury.loading.manifest.suite import Manifest
from promptjury.loading.manifest.verdict import KnownFailureSpec, PolicySpec, PreferSpec, RegressionSpec, VerdictSpec
from promptjury.model.gate import Gate, KnownFailure, Policy, RegressionRules, Rule
from promptjury.model.preference import PairwiseJudge
from promptjury.model.suite import Suite
from promptjury.project.findings import Findings
from promptjury.project.project import CONFIG, Project
from promptjury.syntax.nodes import Node

_BUILT_IN_CHECKS = ("passing_threshold", "regression", "calibration")


def read_gate(project: Project, findings: Findings, manifest: Manifest, node: Node) -> Gate:
    """What needs the suite's cases is left to `fit_gate_to_cases`."""
    verdict = manifest.verdict or VerdictSpec.model_construct()
    gate = Gate(
        passing_threshold=verdict.passing_threshold,
        source=node["verdict"]["passing_threshold"].source,
        known_failures=_read_known_failures(findings, manifest.known_failures or [], node["known_failures"]),
    )
    if verdict.regression:
        rules = _read_regression_rules(project, findings, verdict.regression, node["verdict"]["regression"])
        gate = replace(gate, regression=verdict.regression.mode, regression_rules=rules)
    if manifest.policy:
        with findings.at(node["policy"]):
            gate = replace(gate, policy=_read_policy(project, findings, manifest.policy, node["policy"]))
    return gate


def _read_regression_rules(project: Project, findings: Findings, spec: RegressionSpec, node: Node) -> RegressionRules:
    prefer = None
    if spec.prefer:
        with findings.at(node["prefer"]["provider_id"]):
            prefer = _read_prefer(project, spec.prefer, node["prefer"])
    return RegressionRules(
        critical=spec.critical,
        slices=tuple(key.removeprefix("metadata.") for key in spec.slices),
        max_score_drop=float(spec.max_score_drop),
        max_cost_increase=spec.max_cost_increase,
        max_latency_increase=spec.max_latency_increase,
        max_calls=spec.max_calls,
        prefer=prefer,
    )


def _read_prefer(project: Project, spec: PreferSpec, node: Node) -> PairwiseJudge:
    model = spec.provider_id or project.config.defaults.judge
    if model is None:
        raise Problem("`prefer` has no judge", f"Add `provider_id: PROVIDER/MODEL`, or `defaults.judge` in {CONFIG}.")
    source = node["rubric"].text_source
    return PairwiseJudge(spec.rubric, project.full_name(model), spec.parameters, spec.structured_output, source)


def _read_known_failures(findings: Findings, specs: list[KnownFailureSpec], node: Node) -> tuple[KnownFailure, ...]:
    known: dict[str, KnownFailure] = {}
    for spec, place in zip(specs, node, strict=False):
        case_id = place["id"].spelling.strip()
        if case_id in known:
            findings.error(f"`{case_id}` is listed twice as a known failure", "Keep one entry.", place.source)
        known[case_id] = KnownFailure(case_id, spec.reason, spec.until, place.source)
    return tuple(known.values())


def _read_policy(project: Project, findings: Findings, spec: PolicySpec, node: Node) -> Policy:
    version = spec.version
    if spec.file:
        node = project.parse(project.files.find(spec.file, node.source.file))
        spec = findings.read(PolicySpec, node)
    if not spec.rules:
        raise Problem("a policy file holds its own `rules`", "List them here.", node.source)

    rules: dict[str, Rule] = {}
    for rule, place in zip(spec.rules, node["rules"], strict=True):
        name = rule.id or rule.type
        if name in rules or name in _BUILT_IN_CHECKS:
            hint = "Give each rule its own `id`."
            findings.error(f"two of the gate's checks are called `{name}`", hint, place.source)
        rules[name] = Rule(id=name, source=place.source, **rule.model_dump(exclude={"id"}))
    content = [rule.model_dump(exclude_none=True) for rule in spec.rules]
    return Policy(tuple(rules.values()), digest(content, 16), version or spec.version)


def fit_gate_to_cases(findings: Findings, suite: Suite, node: Node) -> Suite:
    """Pick the critical cases, and check what else the gate says about cases. `node` is the whole manifest."""
    if not suite.cases:
        return suite
    _check_known_failures(findings, suite)
    regression = node["verdict"]["regression"]
    _check_slices(findings, suite, regression["slices"])

    rules = suite.gate.regression_rules
    if isinstance(rules.critical, str):
        with findings.at(regression["critical"]):
            critical = where(suite.cases, rules.critical, suite.prompt.vars, sparse=True)
            if not critical:
                hint = "Correct it, or remove it. A table's cells are text, unless `dataset.schema` gives them a type."
                raise Problem("`critical` picks no case, so it protects nothing", hint)
            rules = replace(rules, critical_ids=tuple(case.id for case in critical))
    return replace(suite, gate=replace(suite.gate, regression_rules=rules))


def _check_known_failures(findings: Findings, suite: Suite) -> None:
    if not suite.gate.known_failures:
        return
    ids = {case.id for case in suite.cases}
    for known in suite.gate.known_failures:
        if known.id not in ids:
            message = f"the known failure `{known.id}` is not a case of this suite"
            findings.warning(message, "Correct its id, or remove the entry.", known.source)


def _check_slices(findings: Findings, suite: Suite, node: Node) -> None:
    for index, key in enumerate(suite.gate.regression_rules.slices):
        if any(key in case.metadata or dig(case.metadata, key) is not MISSING for case in suite.cases):
            continue
        keys = {name for case in suite.cases for name in case.metadata}
        hint = "Give the cases that key under `metadata`."
        if any(key in case.fields for case in suite.cases):
            hint = "It is a field of the cases. List it under `dataset.metadata`, or move it under their `metadata`."
        elif keys:
            hint = suggest(key, sorted(keys))
        findings.error(f"no case has the metadata `{key}`, so it makes no slice", hint, node[index].source)
