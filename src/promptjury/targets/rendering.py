"""A prompt and a case to the request that is sent."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from promptjury.cel import EvaluationError, EvaluationOverrun, compile_expression
from promptjury.common.problems import Overrun, Problem
from promptjury.model.messages import Document, Message, Request
from promptjury.model.suite import Case, Expression, MessageTemplate, Prompt
from promptjury.targets.bindings import case_bindings
from promptjury.templating import compile_template


class Rendered(NamedTuple):
    text: str
    """The prompt's own messages, without the case's."""
    messages: tuple[Message, ...]
    inputs: dict[str, dict[str, Any]]


def render_case(prompt: Prompt, case: Case) -> Rendered:
    """Raises Problem where the case lacks what the prompt reads."""
    bindings = case_bindings(case.fields_with(prompt.vars))
    inputs: dict[str, dict[str, Any]] = {}
    messages = []
    for part in prompt.parts:
        values = bindings
        if part.inputs is not None:
            values = prompt.vars | {name: _value(name, formula, bindings) for name, formula in part.inputs.items()}
        template = compile_template(part.text, part.syntax)
        messages.append(Message(part.role or ("system" if case.messages else "user"), template.render(values)))
        inputs.setdefault(part.name, {}).update(
            {name: values[name] for name in part.inputs or template.variables if name in values}
        )
    text = "\n\n".join([message.content for message in messages])
    return Rendered(text, (*messages, *case.messages), inputs)


def variables_of(part: MessageTemplate) -> frozenset[str]:
    return compile_template(part.text, part.syntax).variables


def build_request(prompt: Prompt, messages: tuple[Message, ...], documents: tuple[Document, ...]) -> Request:
    """For any model: the caller fills in which."""
    if documents:
        turns = list(messages)
        if not (user_turns := [index for index, turn in enumerate(turns) if turn.role == "user"]):
            turns.append(Message("user", ""))
        last = user_turns[-1] if user_turns else -1
        turns[last] = replace(turns[last], documents=documents)
        messages = tuple(turns)
    schema = prompt.output_schema if prompt.structured_output else None
    return Request("", messages, prompt.parameters, schema, prompt.tools)


def case_request(prompt: Prompt, case: Case, rendered: Rendered, *, application: bool) -> Request:
    if not application:
        return build_request(prompt, rendered.messages, case.documents)
    request = build_request(prompt, rendered.messages, ())
    return replace(
        request, prompt=rendered.text or None, variables=prompt.vars | case.variables, documents=case.documents
    )


def _value(name: str, formula: Expression, bindings: dict[str, Any]) -> Any:
    try:
        return compile_expression(formula.text).evaluate(bindings)
    except EvaluationError as error:
        hint = f"Give this case what it reads, or mend the mapping at {formula.source}."
        kind = Overrun if isinstance(error, EvaluationOverrun) else Problem
        raise kind(f"the input `{name}` cannot be worked out: {error}", hint) from None
