"""Turns a prompt and a case into the request that is sent."""

import json
import re
import secrets
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from promptjury.cel import EvaluationError, EvaluationOverrun, compile_expression
from promptjury.common.problems import Overrun, Problem
from promptjury.common.values import quote
from promptjury.model.messages import Document, Message, Request, Role
from promptjury.model.suite import Case, Expression, MessageTemplate, Prompt
from promptjury.providers.chat_logs import as_turns
from promptjury.providers.message_forms import is_conversation, read_messages
from promptjury.targets.bindings import case_bindings, field_path
from promptjury.templating import Template, compile_template

_ROLE_LINE = re.compile(
    r"""
    ^[ \t]* \#? [ \t]*
    (?P<role> system | developer | user | assistant | \{\{ [^{}\n]* \brole\b [^{}\n]* \}\} )
    (?: \[ (?: name="?(?P<name>[^"\]\n]*)"? )? [^\]\n]* \] )?
    [ \t]* : [ \t]*$
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_MARK = secrets.token_hex(16)
"""Takes the place of a role line while a dialogue is rendered. A case's text cannot hold it, so cannot start a turn."""


class Rendered(NamedTuple):
    text: str
    """The text of the prompt's own messages, without the case's."""
    messages: tuple[Message, ...]
    inputs: dict[str, dict[str, Any]]
    """By the name of each part of the prompt, the values of its variables."""


def render_case(prompt: Prompt, case: Case) -> Rendered:
    """Raises Problem if the case lacks something that the prompt reads."""
    bindings = case_bindings(case.fields_with(prompt.vars))
    inputs: dict[str, dict[str, Any]] = {}
    messages: list[Message] = []
    for part in prompt.parts:
        values = bindings
        if part.inputs is not None:
            values = prompt.vars | _mapped_values(part.inputs, bindings)
        messages += render_part(part, values, "system" if case.messages else "user")
        used = inputs.setdefault(part.name, {})
        for name in part.inputs or variables_of(part):
            if name in values:
                used[name] = values[name]
    text = "\n\n".join([message.content for message in messages])
    if case.messages and not any(map(_places_the_cases_turns, prompt.parts)):
        messages += case.messages
    return Rendered(text, tuple(messages), inputs)


def build_request(prompt: Prompt, messages: tuple[Message, ...], documents: tuple[Document, ...]) -> Request:
    """A request with no model yet. The caller fills that in."""
    if documents:
        messages = _with_documents(messages, documents)
    schema = prompt.output_schema if prompt.structured_output else None
    return Request("", messages, prompt.parameters, schema, prompt.tools)


def case_request(prompt: Prompt, case: Case, rendered: Rendered, *, application: bool) -> Request:
    """An application also gets the case's variables, and gets the documents apart from the messages."""
    if application:
        request = replace(
            build_request(prompt, rendered.messages, ()),
            prompt=rendered.text or None,
            variables=prompt.vars | case.variables,
            documents=case.documents,
        )
    else:
        request = build_request(prompt, rendered.messages, case.documents)
    return replace(request, tools=case.tools) if prompt.tools_field else request


def templates_of(part: MessageTemplate) -> list[Template]:
    """Raises TemplateError if one is not valid."""
    if part.form == "dialogue":
        return [_compile(_with_marks(part.text), part)]
    if part.form != "turn":
        return [_compile(part.text, part)]
    return [_compile(text, part) for text in strings_in(json.loads(part.text))]


def variables_of(part: MessageTemplate) -> frozenset[str]:
    if part.form == "text":  # the usual form, and this is asked for each case
        return _compile(part.text, part).variables
    return frozenset().union(*[template.variables for template in templates_of(part)])


def render_part(part: MessageTemplate, values: Mapping[str, Any], role: Role = "user") -> tuple[Message, ...]:
    """`role` is for a text that has none of its own. Raises Problem if the values do not fit the part."""
    if part.form == "text":
        return (Message(part.role or role, _compile(part.text, part).render(values)),)
    if part.form == "turn":
        turn = _map_strings(json.loads(part.text), lambda text: _compile(text, part).render(values))
        return read_messages([turn])
    if part.form == "history":
        return _history(part, _compile(part.text, part).value(values))
    return _dialogue(_compile(_with_marks(part.text), part).render(values))


def strings_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    return [text for item in value for text in strings_in(item)] if isinstance(value, list) else []


def _places_the_cases_turns(part: MessageTemplate) -> bool:
    """With `"{{messages}}"` among a prompt's turns, the case's go there, and must not follow a second time."""
    return part.form == "history" and any(
        field_path(use.path)[0] == "messages" for use in _compile(part.text, part).uses
    )


def _with_documents(messages: tuple[Message, ...], documents: tuple[Document, ...]) -> tuple[Message, ...]:
    """Attaches the documents to the last turn of the user, or to a new one."""
    for index in reversed(range(len(messages))):
        if messages[index].role == "user":
            return (*messages[:index], replace(messages[index], documents=documents), *messages[index + 1 :])
    return (*messages, Message("user", "", documents))


def _mapped_values(inputs: dict[str, Expression], bindings: dict[str, Any]) -> dict[str, Any]:
    values = {}
    for name, expression in inputs.items():
        try:
            values[name] = compile_expression(expression.text).evaluate(bindings)
        except EvaluationError as error:
            kind = Overrun if isinstance(error, EvaluationOverrun) else Problem
            hint = f"Give this case what the input reads, or correct the expression at {expression.source}."
            raise kind(f"the input `{name}` cannot be worked out: {error}", hint) from None
    return values


def _compile(text: str, part: MessageTemplate) -> Template:
    return compile_template(text, part.syntax, part.includes)


def _map_strings(value: Any, render: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_strings(item, render) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_strings(item, render) for item in value]
    return render(value) if isinstance(value, str) else value


def _history(part: MessageTemplate, value: Any) -> tuple[Message, ...]:
    turns = [] if value in (None, "") else as_turns(value)
    if not isinstance(turns, list):
        hint = f'To send it as text, write {{role: user, content: "{part.text}"}}.'
        raise Problem(f"`{part.text}` must give a list of turns, but it gives {quote(value, 60)}", hint)
    if turns and is_conversation(turns[0]):
        hint = f"Pick one, as in `{part.text[:-2].rstrip()}[0]}}}}`."
        raise Problem(f"`{part.text}` gives a list of conversations, not a list of turns", hint)
    return read_messages(turns)


@lru_cache(maxsize=256)
def _with_marks(dialogue: str) -> str:
    return _ROLE_LINE.sub(rf"{_MARK}\g<role>{_MARK}\g<name>{_MARK}", dialogue)


def _dialogue(rendered: str) -> tuple[Message, ...]:
    """Text above the first role line is the system's. A turn that is left with no text is not sent."""
    pieces = ["system", "", *rendered.split(_MARK)]
    turns = []
    for role, name, content in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        if content.strip():
            turns.append({"role": role.strip().lower(), "content": content.strip(), "name": name or None})
    return read_messages(turns)
