"""The context in which an assertion sees a case."""

from typing import Any

from promptjury.grading.context import Context
from promptjury.grading.json_schema import Schema
from promptjury.model.messages import Reply
from promptjury.model.suite import Case, Prompt
from promptjury.targets.rendering import Rendered


def context_of(
    prompt: Prompt, case: Case, rendered: Rendered, schema: Schema | None, reply: Reply, **more: Any
) -> Context:
    return Context(
        reply.text,
        variables=case.fields_with(prompt.vars),
        rendered_input=rendered.text,
        messages=rendered.messages,
        documents=case.documents,
        inputs=rendered.inputs,
        reply=reply,
        output_schema=schema,
        **more,
    )
