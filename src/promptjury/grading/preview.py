"""The context in which assertions see a case, before and after it has an answer."""

from promptjury.common import limits
from promptjury.common.problems import Problem
from promptjury.grading.case_paths import field_names, read_by_expressions
from promptjury.grading.context import Context
from promptjury.grading.json_schema import Schema
from promptjury.model.messages import Message, Reply
from promptjury.model.suite import Case, Expression, Suite
from promptjury.model.transcript import Transcript, Turn
from promptjury.targets.factory import most_turns
from promptjury.targets.rendering import Rendered
from promptjury.targets.users import scripted_turns


def case_context(
    suite: Suite, case: Case, rendered: Rendered, schema: Schema | None, transcript: Transcript
) -> Context:
    fields = case.fields_with(suite.prompt.vars)
    output_fields = _fields_read(suite.output)
    label_fields = _fields_read(suite.calibration.label if suite.calibration else None)
    reply = transcript.reply
    return Context(
        reply.text,
        variables=fields,
        expected=None if "expected" in output_fields | label_fields else fields.get("expected"),
        metadata=case.metadata,
        output_fields=output_fields,
        label_fields=label_fields,
        rendered_input=rendered.text,
        inputs=rendered.inputs,
        messages=transcript.opening,
        documents=case.documents,
        tools=case.tools or suite.prompt.tools,
        output_schema=schema,
        reply=reply,
        transcript=transcript,
    )


def preview_context(suite: Suite, case: Case, rendered: Rendered, schema: Schema | None) -> Context:
    """The case with an empty answer to each turn that it may have."""
    question = (Message("user", "(a turn of the user)"),) if suite.conversation else ()
    turn = Turn(Reply(""), question, steps=0 if suite.output else 1)
    transcript = Transcript(rendered.messages, (turn,) * _most_turns(suite, case, rendered))
    return case_context(suite, case, rendered, schema, transcript)


def _fields_read(expression: Expression | None) -> frozenset[str]:
    return field_names(read_by_expressions([expression.text])) if expression else frozenset()


def _most_turns(suite: Suite, case: Case, rendered: Rendered) -> int:
    """Only the rendered prompt shows whether a script's first turn comes after a question of the prompt's own."""
    script = suite.conversation.turns if suite.conversation else None
    try:
        if not script:
            return most_turns(suite, case)
        turns = len(scripted_turns(script, case, suite.prompt.vars))
    except Problem:  # it is reported where the turns are read
        return limits.TURNS if script else 1
    opens_with_question = bool(rendered.messages) and rendered.messages[-1].role == "user"
    return max(turns + 1 if opens_with_question else turns, 1)
