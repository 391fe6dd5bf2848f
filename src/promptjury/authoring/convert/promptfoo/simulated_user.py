"""Turns a test whose provider is `promptfoo:simulated-user` into a case of a suite with `conversation.user`."""

from dataclasses import replace
from typing import Any

from promptjury.authoring.convert.conversion import CONVERT_AGAIN
from promptjury.authoring.convert.promptfoo.config import Config, is_file_reference
from promptjury.authoring.convert.promptfoo.providers import Provider, read_providers
from promptjury.authoring.convert.promptfoo.tests import Test
from promptjury.authoring.convert.promptfoo.variables import render
from promptjury.common.problems import Problem
from promptjury.common.values import as_text
from promptjury.syntax.nodes import Node
from promptjury.templating.chat import read_turns

CONVERSATION_AS_TEXT = """\
response.messages
  .filter(turn, turn.role in ["user", "assistant"])
  .map(turn, (turn.role == "user" ? "User: " : "Assistant: ") + turn.content)
  .join("\\n---\\n")"""
"""CEL for what promptfoo's assertions see, which is the whole conversation and not only the last reply."""

_PROVIDER_ID = "promptfoo:simulated-user"
_DEFAULT_MAX_TURNS = 10


def with_simulated_user(config: Config, test: Test, model: str) -> Test:
    """`model` plays the user. If it is empty, the project's default judge does. Any other test stays as it is."""
    providers = read_providers(config, test.settings["target"]) if "target" in test.settings else []
    if not providers or providers[0].id != _PROVIDER_ID:
        return test
    test = replace(test, settings={name: node for name, node in test.settings.items() if name != "target"})
    with config.conversion.problems_as_todo(providers[0].node):
        return _as_conversation(config, test, providers[0], model)
    return test


def _as_conversation(config: Config, test: Test, provider: Provider, model: str) -> Test:
    settings = provider.settings
    if settings.get("stateful"):
        hint = "An application is sent the whole conversation in each turn. If yours can take that, remove `stateful`."
        raise Problem("a `stateful` simulated user has no equivalent", hint)

    values = dict(test.variables.values)
    goal_variable = "instructions"
    if settings.get("instructions"):
        goal_variable = "user_goal"
        values[goal_variable] = render(as_text(settings["instructions"]), values)
    if not values.get(goal_variable):
        raise Problem("this simulated user has no `instructions`", "Add them, and convert again.")

    messages = _initial_messages(config, values.pop("initialMessages", None) or settings.get("initialMessages"), values)
    max_turns = settings.get("maxTurns", _DEFAULT_MAX_TURNS)
    if not isinstance(max_turns, int):
        raise Problem("`maxTurns` must be a whole number", CONVERT_AGAIN)
    if messages and messages[-1]["role"] == "user":
        max_turns += 1  # promptfoo does not count the reply to that message as a turn.

    user: dict[str, Any] = {"goal": "{{" + goal_variable + "}}", "max_turns": max_turns}
    if model:
        user["model"] = model
    message = f"`{model or 'defaults.judge'}` plays the user, in place of promptfoo's hosted model"
    config.conversion.note(provider.node, message, "To use another, set `conversation.user.model`.")
    return replace(test, variables=replace(test.variables, values=values), user=user, messages=messages)


def _initial_messages(config: Config, written: Any, values: dict[str, Any]) -> list[dict[str, str]]:
    """They are a list, a file, or a list as JSON text."""
    if not written:
        return []
    if is_file_reference(written):
        written = config.load(written)
    turns = read_turns(as_text(config.value(Node(written, config.root.source))))
    if not turns or not all(isinstance(turn.get("content"), str) for turn in turns):
        raise Problem("`initialMessages` must be a list in which each item has a `role` and `content`", CONVERT_AGAIN)
    return [{"role": turn["role"], "content": render(turn["content"], values)} for turn in turns]
