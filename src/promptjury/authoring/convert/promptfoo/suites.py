"""Makes a config's suites. Pairs of a prompt and a provider share a suite where they can."""

import posixpath
from dataclasses import replace
from typing import Any

from promptjury.authoring.convert.conversion import Conversion, slug, unused_name
from promptjury.authoring.convert.promptfoo.assertions import AssertionConverter
from promptjury.authoring.convert.promptfoo.cases import case_keys
from promptjury.authoring.convert.promptfoo.config import Config
from promptjury.authoring.convert.promptfoo.pairs import Pair, make_pairs
from promptjury.authoring.convert.promptfoo.prompts import (
    Prompt,
    is_plain_text,
    prompt_keys,
    read_prompts,
    reads_provider,
)
from promptjury.authoring.convert.promptfoo.providers import Provider, read_main_providers
from promptjury.authoring.convert.promptfoo.simulated_user import CONVERSATION_AS_TEXT, with_simulated_user
from promptjury.authoring.convert.promptfoo.tests import Test, read_tests
from promptjury.authoring.convert.promptfoo.transforms import (
    transform_steps,
)
from promptjury.authoring.convert.promptfoo.variables import note_copy, render
from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node

_UNSUPPORTED_KEYS = {
    "redteam": "Generate the attacks with promptfoo, give those that matter your own assertions, and convert them.",
    "extensions": "Do the setting up before `promptjury run`, or in the target's `setup`.",
    "nunjucksFilters": "Build the prompts that use these filters with `prompt.command`.",
}
_LEFT_OUT_KEYS = {
    "derivedMetrics": "It decides no test's result. Reports give each label's mean score.",
    "outputPath": "`promptjury run --out` says where reports go.",
    "env": "Set these variables where promptjury runs.",
    "commandLineOptions": "Give `promptjury run` its own flags.",
}
_JUDGES = {"anthropic": "anthropic/claude-haiku-5-5", "google": "google/gemini-2.5-pro"}
_USUAL_JUDGE = "openai/gpt-5.4-mini"
_STORED_OUTPUT = "provider_output"


def convert_promptfoo(conversion: Conversion, root: Node) -> None:
    config = Config(conversion, root)
    _check_top_level(config)
    providers = read_main_providers(config)
    prompts = read_prompts(config)
    judge = _default_judge(config, providers)
    tests = [with_simulated_user(config, test, judge) for test in read_tests(config)]
    live_tests = [test for test in tests if "providerOutput" not in test.settings]
    stored_tests = [test for test in tests if "providerOutput" in test.settings]

    suites: dict[str, list[Pair]] = {}
    if live_tests or not stored_tests:
        for pair in make_pairs(config, prompts, providers, live_tests):
            suites.setdefault(pair.suite_key, []).append(pair)
    name = _suite_name(conversion.file)
    for pairs in suites.values():
        conversion.add_suite(name if len(suites) == 1 else f"{name}-{pairs[0].name}", _suite(config, pairs, judge))
    if stored_tests:
        for provider in _one_for_each_transform(config, providers):
            with conversion.problems_as_todo(provider.node):
                suite = _stored_suite(config, stored_tests, provider, judge)
                conversion.add_suite(f"{name}-stored" if suites else name, suite)
    if not conversion.suites:
        _add_unfinished_suite(config, name, prompts, tests, judge)


def _check_top_level(config: Config) -> None:
    root = config.root
    for key, hint in _UNSUPPORTED_KEYS.items():
        if root[key].value:
            config.conversion.add_todo(root[key], f"`{key}` has no equivalent", hint)
    for key, hint in _LEFT_OUT_KEYS.items():
        if root[key].value:
            config.conversion.note(root[key], f"`{key}` is left out", hint)
    if config.files.exists(f"{config.folder}/.env"):
        hint = "Export its variables before `promptjury run`."
        config.conversion.note(root, "promptfoo reads the `.env` file by itself, and promptjury does not", hint)
    for key in ("maxConcurrency", "delay"):
        if root["evaluateOptions"][key].value:
            hint = "promptjury slows down when a provider asks it to. For a fixed limit, use `run --concurrency`."
            config.conversion.note(root["evaluateOptions"][key], f"`{key}` is left out", hint)


def _suite_name(file: str) -> str:
    """`promptfooconfig.rag.yaml` gives `rag`. A config with the usual name is named after its folder."""
    folder, name = posixpath.split(file)
    own_name = slug(name.rpartition(".")[0].replace("promptfooconfig", ""))
    folder_name = slug(posixpath.basename(folder))
    if own_name:
        return own_name
    return "promptfoo" if folder_name in ("", "evals") else folder_name


def _default_judge(config: Config, providers: list[Provider]) -> str:
    """Nothing if the project has a judge. Otherwise one from the first provider's vendor, whose key the user has."""
    if config.conversion.project.config.defaults.judge:
        return ""
    vendor = providers[0].id.partition(":")[0] if providers else ""
    return _JUDGES.get(vendor, _USUAL_JUDGE)


def _suite(config: Config, pairs: list[Pair], judge: str) -> dict[str, Any]:
    first = pairs[0]
    has_affixes = any(test.setting("prefix") or test.setting("suffix") for test in first.tests)
    tests = (
        [_with_variables(test, _affix_variables(config, test)) for test in first.tests] if has_affixes else first.tests
    )
    if any(pair.prompt.code for pair in pairs):
        tests = [_with_variables(test, _newline_variable(test)) for test in tests]
    converter = AssertionConverter(config, judge, first.steps, first.tools)
    return {
        "description": config.root["description"].value,
        "target": first.target,
        "prompt": _prompt_entries(config, pairs, tests, has_affixes),
        **_conversation_keys(first),
        **case_keys(config, tests, converter),
        **_gate_keys(config, tests),
    }


def _conversation_keys(pair: Pair) -> dict[str, Any]:
    if not pair.user:
        return {}
    return {"conversation": {"user": pair.user}, "transform": CONVERSATION_AS_TEXT}


def _prompt_entries(config: Config, pairs: list[Pair], tests: list[Test], has_affixes: bool) -> Any:
    """One entry for each prompt, which lists its models."""
    by_prompt: dict[tuple[int, str], list[Pair]] = {}
    for pair in pairs:
        provider_id = pair.provider.id if reads_provider(config, pair.prompt) else ""
        by_prompt.setdefault((id(pair.prompt), provider_id), []).append(pair)

    entries: dict[str, dict[str, Any]] = {}
    for same in by_prompt.values():
        prompt = same[0].prompt
        with config.conversion.problems_as_todo(prompt.node):
            if has_affixes:
                prompt = _with_affixes(config, prompt)
            entry = prompt_keys(config, prompt, same[0].provider, [test.variables.values for test in tests])
            label = unused_name(prompt.label or slug(prompt.name) or "prompt", entries)
            entries[label] = entry | _model_keys(same)
    if len(entries) == 1:
        return next(iter(entries.values()))
    return [{"label": label, **entry} for label, entry in entries.items()]


def _model_keys(pairs: list[Pair]) -> dict[str, Any]:
    models = [pair.model for pair in pairs if pair.model]
    if not models:
        return {}
    names = [model.name for model in models]
    keys: dict[str, Any] = {}
    if all(model.parameters == models[0].parameters for model in models) and len(set(names)) == len(names):
        keys["model"] = names[0] if len(names) == 1 else names
        keys["parameters"] = models[0].parameters
    else:
        labels: list[str] = []
        keys["model"] = []
        for pair, model in zip(pairs, models, strict=True):
            labels.append(unused_name(pair.provider.label or model.name, labels))
            label = {} if labels[-1] == model.name else {"label": labels[-1]}
            keys["model"].append({"model": model.name, **label, "parameters": model.parameters})
    keys["tools"] = models[0].tools
    return {key: value for key, value in keys.items() if value}


def _with_variables(test: Test, more: dict[str, Any]) -> Test:
    return replace(test, variables=replace(test.variables, values=test.variables.values | more))


def _newline_variable(test: Test) -> dict[str, Any]:
    """The adapter reads this, and puts the line breaks back for the prompt function."""
    return {"newline_after": test.variables.newline_after} if test.variables.newline_after else {}


def _affix_variables(config: Config, test: Test) -> dict[str, Any]:
    variables = {"prompt_prefix": "", "prompt_suffix": ""}
    for name in test.settings.keys() & {"prefix", "suffix"}:
        with config.conversion.problems_as_todo(test.settings[name]):
            variables[f"prompt_{name}"] = render(as_text(test.setting(name) or ""), test.variables.values)
    return variables


def _with_affixes(config: Config, prompt: Prompt) -> Prompt:
    if not is_plain_text(prompt):
        raise Problem("a test has a `prefix` or `suffix`, and this prompt is not plain text", "Add them to the prompt.")
    if prompt.file:
        note_copy(config, prompt.node, prompt.file, "tests add a `prefix` or a `suffix` to it")
    return replace(prompt, text="{{prompt_prefix}}" + prompt.text + "{{prompt_suffix}}", file=None)


def _gate_keys(config: Config, tests: list[Test]) -> dict[str, Any]:
    """promptfoo fails when any repeat of any test fails."""
    keys: dict[str, Any] = {}
    repeats = [config.root[key]["repeat"].value for key in ("evaluateOptions", "commandLineOptions")]
    repeats += [test.setting("repeat") for test in tests]
    samples = max((repeat for repeat in repeats if isinstance(repeat, int)), default=1)
    if samples > 1:
        keys["sampling"] = {"samples": samples}
    keys["verdict"] = {"passing_threshold": 1}
    return keys


def _one_for_each_transform(config: Config, providers: list[Provider]) -> list[Provider]:
    """A stored output goes through a provider's transform, and nothing else about the provider matters to it."""
    by_transform = {as_text(provider.transform): provider for provider in providers}
    return list(by_transform.values()) or [Provider(config.root, id="")]


def _stored_suite(config: Config, tests: list[Test], provider: Provider, judge: str) -> dict[str, Any]:
    """For the tests that give their own `providerOutput`, which is graded with no call."""
    with_outputs = [_with_variables(test, {_STORED_OUTPUT: test.setting("providerOutput")}) for test in tests]
    steps = transform_steps(config, provider.transform)
    return {
        "description": config.root["description"].value,
        "output": f"case.{_STORED_OUTPUT}",
        **case_keys(config, with_outputs, AssertionConverter(config, judge, steps)),
        "verdict": {"passing_threshold": 1},
    }


def _add_unfinished_suite(config: Config, name: str, prompts: list[Prompt], tests: list[Test], judge: str) -> None:
    """No provider could be carried over. The suite keeps the rest, so that the user only has to add one."""
    if not config.conversion.todo:
        config.conversion.add_todo(config.root, "the config has no provider", "Give the suite a `model` or a `target`.")
    no_provider = Provider(config.root, id="")
    pairs = [Pair(prompt, no_provider, tests) for prompt in prompts or [Prompt(config.root, text="{{prompt}}")]]
    config.conversion.add_suite(name, _suite(config, pairs, judge))
