"""Writes tests as a suite's `dataset` or `cases`, and moves what all of them share into its `assertions`."""

from dataclasses import replace
from typing import Any

from promptjury.authoring.convert.promptfoo.assertions import AssertionConverter, group
from promptjury.authoring.convert.promptfoo.config import Config
from promptjury.authoring.convert.promptfoo.csv_tests import read_csv_tests
from promptjury.authoring.convert.promptfoo.tests import Test
from promptjury.authoring.convert.promptfoo.transforms import transform_steps
from promptjury.authoring.convert.promptfoo.variables import field_name, note_copy
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node
from promptjury.templating import TemplateError, TreeTemplate
from promptjury.templating.chat import RENAMED_VARIABLES

Assertion = dict[str, Any]

_REPLIES = {"type": "expression", "label": "replies", "expression": "size(output) > 0"}
_NOT_CASE_FIELDS = {"case", "output", "response", *RENAMED_VARIABLES}
"""In a suite's assertions, these names do not mean the variables that have them."""


def case_keys(config: Config, tests: list[Test], converter: AssertionConverter) -> dict[str, Any]:
    """The suite's `files`, `assertions`, and `dataset` or `cases`."""
    converters = [_converter_for(converter, test) for test in tests]
    shared = _shared_assertions(tests, converters)
    own = [_own_assertions(test, each, shared) for test, each in zip(tests, converters, strict=True)]
    _check_that_all_are_checked(config, tests, own, has_shared=bool(shared))

    keys: dict[str, Any] = {"assertions": list(shared.values())}
    tables = [] if any(own) else _tables_that_are_the_cases(config, tests)
    if tables:
        datasets = [{"file": config.conversion.from_suite(path)} for path in tables]
        return keys | {"dataset": datasets[0] if len(datasets) == 1 else datasets}

    for test in tests:
        if test.node.source.file != config.conversion.file:
            note_copy(config, test.node, test.node.source.file, "its tests are in promptfoo's own format")
    file_variables = _file_variables(config, tests)
    keys["files"] = [{"field": field_name(name), "trim": True} for name in file_variables]
    keys["cases"] = [_case(config, test, each, file_variables) for test, each in zip(tests, own, strict=True)]
    return keys


def _converter_for(converter: AssertionConverter, test: Test) -> AssertionConverter:
    steps = converter.steps
    with converter.config.conversion.problems_as_todo(test.settings.get("transform", test.node)):
        steps = steps + transform_steps(converter.config, test.setting("transform") or test.setting("postprocess"))
    return replace(converter, variables=test.variables.values, settings=test.settings, steps=steps)


def _shared_assertions(tests: list[Test], converters: list[AssertionConverter]) -> dict[Node, Assertion]:
    """Each default assertion that can be written once, with templates for the variables that it reads."""
    if not tests or any("threshold" in test.settings or not test.default_assertions for test in tests):
        return {}
    names = tests[0].variables.values.keys() - _NOT_CASE_FIELDS
    as_templates = {name: f"{{{{{name}}}}}" for name in names}
    shared = {}
    for node in tests[0].default_assertions:
        wanted = [converter.convert(node) for converter in converters]
        if not all(wanted):
            continue
        with converters[0].config.conversion.silenced():
            general = replace(converters[0], variables=as_templates).convert(node)
        if general and _renders_as(general, tests, wanted):
            shared[node] = general
    return shared


def _renders_as(general: Assertion, tests: list[Test], wanted: list[Assertion | None]) -> bool:
    if "{{" in as_text([general.get("label"), general.get("expression"), general.get("schema")]):
        return False  # These keys are not templates.
    try:
        template = TreeTemplate(general)
        return [template.render(test.variables.values) for test in tests] == wanted
    except TemplateError:
        return False


def _own_assertions(test: Test, converter: AssertionConverter, shared: dict[Node, Assertion]) -> list[Assertion]:
    nodes = [node for node in test.default_assertions if node not in shared] + test.assertions
    assertions = converter.convert_all(nodes)
    if assertions and "threshold" in test.settings:
        with converter.config.conversion.problems_as_todo(test.settings["threshold"]):
            return [group(assertions, test.settings["threshold"])]
    return assertions


def _check_that_all_are_checked(
    config: Config, tests: list[Test], own: list[list[Assertion]], has_shared: bool
) -> None:
    unchecked = [index for index, test in enumerate(tests) if not test.assertions and not test.default_assertions]
    if has_shared or not unchecked:
        return
    first = tests[unchecked[0]].node
    if len(unchecked) == len(tests):
        config.conversion.add_todo(first, "no test has an assertion, so nothing is checked", "Add `assertions`.")
        return
    message = "a test with no assertion only checks that there is a reply"
    config.conversion.note(first, message, "Replace each assertion labelled `replies` with a real one.")
    for index in unchecked:
        own[index].append(_REPLIES)


def _tables_that_are_the_cases(config: Config, tests: list[Test]) -> list[str]:
    """The CSV files that hold the tests, if a suite that reads them as they are gets the very same cases."""
    paths = list(dict.fromkeys(test.node.source.file for test in tests))
    if not all(path.endswith(".csv") for path in paths) or any(test.messages for test in tests):
        return []
    rows = [node.value for path in paths for node in read_csv_tests(config.files.text(path), path)]
    if [row["vars"] for row in rows] != [test.variables.values for test in tests]:
        return []
    headers = [config.files.text(path).partition("\n")[0] for path in paths]
    if any("__" in header for header in headers):
        return []  # A dataset would read promptfoo's special columns as variables.
    if any(cell != cell.strip() for row in rows for cell in row["vars"].values()):
        return []  # A dataset drops the spaces around a cell.
    columns = {name for row in rows for name in row["vars"]}
    has_repeats = len({as_text(row) for row in rows}) < len(rows)
    if has_repeats or columns & {"assertion", *RENAMED_VARIABLES} or any(test.metadata for test in tests):
        return []
    return paths


def _file_variables(config: Config, tests: list[Test]) -> list[str]:
    """The variables that are a file in every test that has them. `files` cannot cover just some of the cases."""
    names = dict.fromkeys(name for test in tests for name in test.variables.files)
    for test in tests:
        for name in test.variables.values.keys() - test.variables.files.keys():
            names.pop(name, None)
    for test in tests:
        for name, path in test.variables.files.items():
            if name not in names:
                note_copy(config, test.node, path, f"other tests write `{name}` out")
    return list(names)


def _case(config: Config, test: Test, assertions: list[Assertion], file_variables: list[str]) -> dict[str, Any]:
    case: dict[str, Any] = {"id": test.id}
    metadata = dict(test.metadata)
    description = test.setting("description")
    if description and "description" in test.variables.values:
        metadata["description"] = description
    elif description:
        case["description"] = description
    for name, value in test.variables.values.items():
        if name in file_variables:
            value = config.conversion.from_suite(test.variables.files[name])
        case[field_name(name)] = value
    if test.messages:
        case["messages"] = test.messages
    if metadata:
        case["metadata"] = metadata
    if assertions:
        case["assertions"] = assertions
    return case
