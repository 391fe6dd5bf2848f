"""Pairs each prompt with each provider, and finds the tests that each pair runs."""

from dataclasses import dataclass, field
from typing import Any

from promptjury.authoring.convert.conversion import slug
from promptjury.authoring.convert.promptfoo.config import Config
from promptjury.authoring.convert.promptfoo.models import Model
from promptjury.authoring.convert.promptfoo.prompts import (
    Prompt,
    has_front_matter,
    is_plain_text,
)
from promptjury.authoring.convert.promptfoo.providers import Provider, is_selected, read_providers
from promptjury.authoring.convert.promptfoo.tests import Test, have_plain_variables
from promptjury.authoring.convert.promptfoo.transforms import (
    READ_CONVERSATION,
    READ_FUNCTION_CALL,
    READ_JSON,
    READ_TOOL_CALLS,
    Step,
    transform_steps,
)
from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node


@dataclass
class Pair:
    """One prompt for one provider, and the tests that it runs."""

    prompt: Prompt
    provider: Provider
    tests: list[Test]
    model: Model | None = None
    target: str | None = None
    steps: list[Step] = field(default_factory=list)

    @property
    def tools(self) -> Any:
        return self.model.tools if self.model else None

    @property
    def user(self) -> dict[str, Any] | None:
        return self.tests[0].user if self.tests else None

    @property
    def name(self) -> str:
        """What tells its suite from the config's other suites."""
        name = self.target or slug(self.provider.label or self.provider.id)
        return f"{name}-conversation" if self.user else name

    @property
    def suite_key(self) -> str:
        """Pairs can share a suite if they have the same target, cases and assertions."""
        return as_text([self.target, self.steps, self.tools, [test.id for test in self.tests]])


def make_pairs(config: Config, prompts: list[Prompt], providers: list[Provider], tests: list[Test]) -> list[Pair]:
    pairs = []
    plain_text = all(map(is_plain_text, prompts)) and have_plain_variables(tests)
    paired: set[str] = set()
    for provider, its_tests in _tests_by_provider(config, providers, tests):
        for prompt in prompts:
            names = (prompt.label or prompt.name, prompt.id)
            selected = [test for test in its_tests if is_selected(test.setting("prompts"), *names)]
            if (selected or not tests) and is_selected(provider.prompts, *names):
                paired.update(test.id for test in selected)
                with config.conversion.problems_as_todo(provider.node):
                    pairs.append(_pair(config, prompt, provider, selected, plain_text))
    for test in tests:
        if pairs and test.id not in paired:
            hint = "Check its `prompts` and `providers`, and convert again."
            config.conversion.add_todo(test.node, "this test has no prompt and provider to run with", hint)
    return pairs


def _tests_by_provider(
    config: Config, providers: list[Provider], tests: list[Test]
) -> list[tuple[Provider, list[Test]]]:
    """A test with a `provider` of its own runs with that one alone. Each simulated user's tests are kept apart."""
    with_own: dict[str, list[Test]] = {}
    by_user: dict[str, list[Test]] = {}
    for test in tests:
        if "target" in test.settings:
            with_own.setdefault(as_text(test.setting("target")), []).append(test)
        else:
            by_user.setdefault(as_text(test.user), []).append(test)
    groups = []
    for provider in providers:
        for same in by_user.values() or [[]]:
            selected = [test for test in same if is_selected(test.setting("providers"), provider.label, provider.id)]
            groups.append((provider, selected))
    for same in with_own.values():
        groups += [(provider, same) for provider in read_providers(config, same[0].settings["target"])]
    return groups


def _pair(config: Config, prompt: Prompt, provider: Provider, tests: list[Test], plain_text: bool) -> Pair:
    pair = Pair(prompt, provider, tests)
    if provider.is_application:
        pair.target = provider.target(config, plain_text=plain_text and not pair.user)
    else:
        pair.model = provider.model(config, prompt.settings)
        response_format = Node(pair.model.parameters, provider.node.source)["response_format"]["type"].value
        if pair.model.tools:
            pair.steps.append(READ_FUNCTION_CALL if pair.model.has_functions else READ_TOOL_CALLS)
        if response_format == "json_schema":
            pair.steps.append(READ_JSON)
    if pair.user:
        _check_can_converse(pair)
        pair.steps = [READ_CONVERSATION]
    pair.steps += transform_steps(config, provider.transform)
    return pair


def _check_can_converse(pair: Pair) -> None:
    if pair.tools:
        hint = "Write a suite with `conversation.user`, and give each tool an answer under `returns`."
        raise Problem("a simulated user talks to this model, and nothing would answer its tool calls", hint)
    if not is_plain_text(pair.prompt) or has_front_matter(pair.prompt):
        hint = "Write a suite with `conversation.user`, and give it the system prompt."
        raise Problem(
            "a simulated user needs a prompt that is plain text, with no front matter", hint, pair.prompt.node.source
        )
