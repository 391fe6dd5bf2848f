"""Reads a config's tests, and gives each its share of `defaultTest` and of its scenario."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from promptjury.authoring.convert.conversion import items_at, mapping_at, slug, unused_name
from promptjury.authoring.convert.promptfoo.config import FILE, Config, is_code_reference
from promptjury.authoring.convert.promptfoo.csv_tests import read_csv_tests
from promptjury.authoring.convert.promptfoo.variables import Variables, combinations, resolve_variables
from promptjury.common.problems import Problem, Source
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node
from promptjury.syntax.parsing import parse_json_line
from promptjury.templating.chat import RENAMED_VARIABLES

_SETTINGS = ("description", "threshold", "providers", "prompts", "providerOutput", "assertScoringFunction")
_NOT_INHERITED = ("description", "providerOutput")
_UNSUPPORTED = {
    "assertScoringFunction": "Combine the scores in a `group` with weights, or in one `command` assertion.",
    "transformVars": "Work the variables out with `prompt.inputs`, or in a `prompt.command`.",
    "storeOutputAs": "Write the tests that depend on each other as the turns of one `conversation`.",
}


@dataclass
class Test:
    node: Node
    variables: Variables = field(default_factory=Variables)
    written_variables: dict[str, Any] = field(default_factory=dict)
    """The variables before lists are multiplied out and files are read."""
    default_assertions: list[Node] = field(default_factory=list)
    assertions: list[Node] = field(default_factory=list)
    settings: dict[str, Node] = field(default_factory=dict)
    """The test's other keys and its `options`, together."""
    metadata: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    user: dict[str, Any] | None = None
    """The keys of `conversation.user`, if a model plays the user."""
    messages: list[dict[str, str]] = field(default_factory=list)
    """What was said before that user's first turn."""

    def setting(self, name: str) -> Any:
        return self.settings[name].value if name in self.settings else None


def read_tests(config: Config) -> list[Test]:
    """One test for each case, so a test with a list variable appears once for each item."""
    default = Test(config.root)
    with config.conversion.problems_as_todo(config.root["defaultTest"]):
        for node in config.items(config.root["defaultTest"]):
            default = _overlay(config, default, node)
    inherited = {name: node for name, node in default.settings.items() if name not in _NOT_INHERITED}
    default = replace(default, default_assertions=default.assertions, assertions=[], settings=inherited)

    tests: list[Test] = []
    for layers in _test_layers(config):
        with config.conversion.problems_as_todo(layers[-1]):
            test = default
            for node in layers:
                test = _overlay(config, test, node)
            tests += _expand(config, test)
    _give_ids(tests)
    return tests


def have_plain_variables(tests: list[Test]) -> bool:
    """Whether every test has the same variables, under their own names, and each is text that is not JSON."""
    for test in tests:
        values = test.variables.values
        if values.keys() != tests[0].variables.values.keys() or not values.keys().isdisjoint(RENAMED_VARIABLES):
            return False
        if not all(isinstance(value, str) and not value.lstrip().startswith(("{", "[")) for value in values.values()):
            return False
    return True


def _test_layers(config: Config) -> Iterator[list[Node]]:
    """For each test, the mappings that make it up: a scenario's settings, if it has any, and then its own."""
    root = config.root
    empty_test = Node({}, root.source)
    for node in _test_nodes(config, root["tests"]):
        yield [node]
    if not root["tests"].value and not root["scenarios"].value:
        hint = "If you give promptfoo its tests with --tests, name those files under `tests`, and convert again."
        config.conversion.note(root, "the config has no `tests`, so the suite has one case with no variables", hint)
        yield [empty_test]
    for scenario in config.items(root["scenarios"]):
        for settings in _test_nodes(config, scenario["config"]):
            for node in _test_nodes(config, scenario["tests"]) or [empty_test]:
                yield [settings, node]


def _test_nodes(config: Config, node: Node) -> list[Node]:
    nodes = []
    for item in items_at(config.follow(node)):
        with config.conversion.problems_as_todo(item):
            entry = config.follow(item)
            reference = entry.value if isinstance(entry.value, str) else mapping_at(entry).get("path")
            nodes += _read_test_files(config, as_text(reference)) if reference else [entry]
    return nodes


def _read_test_files(config: Config, reference: str) -> list[Node]:
    if is_code_reference(reference):
        hint = "Save the tests that it makes as a JSON or YAML file, name that file here, and convert again."
        raise Problem(f"the tests come from running `{reference}`", hint)
    if "://" in reference.removeprefix(FILE) or ".xls" in reference:
        hint = "Save them as a CSV file, name that file here, and convert again."
        raise Problem(f"the tests at `{reference}` cannot be read", hint)
    nodes: list[Node] = []
    for path in config.find_all(reference):
        if path.lower().endswith(".csv"):
            nodes += read_csv_tests(config.files.text(path), path)
        elif path.endswith(".jsonl"):
            nodes += _read_json_lines(config.files.text(path), path)
        else:
            nodes += config.items(config.parse(path))
    if not nodes:
        raise Problem(f"`{reference}` holds no test", "Add some, or remove it from the config, and convert again.")
    return nodes


def _read_json_lines(text: str, path: str) -> Iterator[Node]:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            source = Source(path, number)
            yield Node(parse_json_line(line, source), source)


def _overlay(config: Config, base: Test, node: Node) -> Test:
    """The base, with what one more mapping adds to it or changes in it."""
    keys = mapping_at(node)
    options = config.follow(node["options"])
    settings = {name: node[name] for name in _SETTINGS if keys.get(name) is not None}
    if keys.get("provider"):
        settings["target"] = node["provider"]  # `options.provider` is the grader, so this one needs another name.
    settings |= {name: options[name] for name, value in mapping_at(options).items() if value != ""}
    for name, hint in _UNSUPPORTED.items():
        if name in settings:
            config.conversion.add_todo(settings[name], f"`{name}` has no equivalent", hint)
    for ignored in ("asserts", "assertions", "expected", "expect", "steps"):
        if ignored in keys:
            message = f"promptfoo ignores `{ignored}`, so what it holds was never checked"
            config.conversion.add_todo(node[ignored], message, "Write it under `assert`, and convert again.")
    return replace(
        base,
        node=node,
        written_variables=base.written_variables | _written_variables(config, node["vars"]),
        assertions=base.assertions + config.items(node["assert"]),
        settings=base.settings | settings,
        metadata=base.metadata | mapping_at(config.follow(node["metadata"])),
    )


def _written_variables(config: Config, node: Node) -> dict[str, Any]:
    """`vars` is a mapping, or names the files that hold one."""
    variables: dict[str, Any] = {}
    for item in items_at(node):
        mappings = map(config.parse, config.find_all(item.value)) if isinstance(item.value, str) else [item]
        for mapping in mappings:
            variables |= mapping_at(Node(config.value(mapping), mapping.source))
    return variables


def _expand(config: Config, test: Test) -> list[Test]:
    if test.setting("disableDefaultAsserts") is True:
        test = replace(test, default_assertions=[])
    written = test.written_variables
    choices = [written] if test.setting("disableVarExpansion") else combinations(config, written)
    return [replace(test, variables=resolve_variables(config, choice, test.node)) for choice in choices]


def _give_ids(tests: list[Test]) -> None:
    """An id is made of the description or, without one, of the first variable that differs among the tests."""
    names = dict.fromkeys(name for test in tests for name in test.variables.values)
    varying = [name for name in names if len({as_text(test.variables.values.get(name)) for test in tests}) > 1]
    taken: set[str] = set()
    for number, test in enumerate(tests, start=1):
        values = test.variables.values | test.variables.files
        first_varying = next((values[name] for name in varying if name in values), "")
        wanted = slug(as_text(test.setting("description") or first_varying))
        if not wanted or wanted in taken:
            wanted = f"{wanted or 'test'}-{number}"
        test.id = unused_name(wanted, taken)
        taken.add(test.id)
