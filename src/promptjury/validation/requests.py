"""Renders each case as a run would, and asks the providers whether they can take the request."""

from typing import Any

from msgspec.structs import replace

from promptjury.common.problems import Overrun, Problem, Source
from promptjury.common.values import as_text, dig
from promptjury.model.messages import Message, Request
from promptjury.model.suite import Case, MessageTemplate, Suite
from promptjury.project.findings import Findings
from promptjury.project.project import Project
from promptjury.providers.chat_logs import as_turns, is_chat
from promptjury.targets.bindings import case_bindings
from promptjury.targets.conversation import as_system_prompt
from promptjury.targets.rendering import Rendered, case_request, render_case, templates_of
from promptjury.targets.stored import evaluate_on_case
from promptjury.targets.users import scripted_turns
from promptjury.templating import compile_template

_STAND_IN = Message("user", "(not known before the run)")
"""For what the user's code will build, or what the user of a conversation will say."""


def check_refusal(project: Project, findings: Findings, model: str, request: Request, source: Source) -> None:
    if problem := project.provider(model).refuses(replace(request, model=model.partition("/")[2])):
        findings.add("error", problem, source)


class RequestChecks:
    def __init__(self, project: Project, findings: Findings, suite: Suite) -> None:
        self._project = project
        self._findings = findings
        self._suite = suite
        self._prompt = as_system_prompt(suite.prompt) if suite.conversation else suite.prompt
        self._kinds_asked: set[object] = set()
        self._printed = [
            (part, ".".join(map(str, use.path)))
            for part in suite.prompt.parts
            if part.form != "history"
            for template in templates_of(part)
            for use in template.uses
            if use.printed and use.path[0] not in suite.prompt.vars
        ]
        """Each variable that the prompt puts into its text as it is."""

    def check(self, case: Case) -> Rendered | None:
        """What will be sent for the case, or None if it cannot be rendered. Raises Overrun."""
        try:
            if self._suite.output:
                evaluate_on_case(self._suite.output, case, self._prompt.vars)
                return Rendered("", case.messages, {})
            rendered = self._render(case)
            self._check_user(case)
            self._ask_providers(case, rendered)
        except Overrun:
            raise
        except Problem as problem:
            self._findings.add("error", problem, case.source)
            return None
        return rendered

    def _render(self, case: Case) -> Rendered:
        tools_field = self._prompt.tools_field
        if tools_field and tools_field not in case.fields:
            hint = "Give it a list of tools. An empty list offers the model none."
            raise Problem(f"this case has no `{tools_field}`, which `prompt.tools` names", hint)
        if self._prompt.builder:
            return Rendered(_STAND_IN.content, (_STAND_IN, *case.messages), {})
        rendered = render_case(self._prompt, case)
        for part, path in self._printed:
            value = dig(rendered.inputs[part.name], path)
            if type(value) is not str or "[" in value:  # spares the usual text a closer look
                self._check_flattened_turns(part, path, value, rendered)
        return rendered

    def _check_flattened_turns(self, part: MessageTemplate, path: str, value: Any, rendered: Rendered) -> None:
        """A text may quote a finished conversation on purpose, to have it summarised, so that is only a warning."""
        found = _place_of_turns(path, value)
        if found is None:
            return
        place, turns = found
        is_the_whole_turn = any(message.content.strip() == as_text(value) for message in rendered.messages)
        has_filters = part.syntax in ("jinja", "nunjucks")
        if not is_the_whole_turn and not has_filters:
            return  # this syntax has no other way to quote a conversation inside a text
        hint = f'To send them as a conversation, put "{{{{{place}}}}}" in the list under `prompt.messages`.'
        if has_filters:
            hint += f" If you do want JSON in the text, write {{{{{path} | string}}}}."
        message = f"`{path}` holds the turns of a conversation, which would be sent as JSON inside one turn"
        awaits_an_answer = turns[-1].get("role") == "user"
        if is_the_whole_turn or awaits_an_answer:
            raise Problem(message, hint)
        self._findings.warning(message, hint, part.source)

    def _check_user(self, case: Case) -> None:
        conversation = self._suite.conversation
        if conversation and conversation.user:
            compile_template(conversation.user.goal).render(case_bindings(case.fields_with(self._prompt.vars)))
        elif conversation and conversation.turns:
            turns = scripted_turns(conversation.turns, case, self._prompt.vars)
            opens_with_a_question = any(part.role == "user" for part in self._prompt.parts) or case.messages
            if not turns and not opens_with_a_question and not self._prompt.builder:
                raise Problem("the user says nothing in this conversation", "Give the case at least one turn.")

    def _ask_providers(self, case: Case, rendered: Rendered) -> None:
        """What a provider refuses depends on the kinds of turns and files, so one case of each kind is enough."""
        turns = tuple([(each.role, bool(each.tool_calls), each.media) for each in rendered.messages])
        kind = (case.documents, turns, tuple([tool.name for tool in case.tools]))
        if kind in self._kinds_asked:
            return
        if self._suite.conversation:
            rendered = rendered._replace(messages=(*rendered.messages, _STAND_IN))
        comes_from_the_case = case.documents or case.messages or case.tools
        source = case.source if comes_from_the_case else self._prompt.source
        for model in self._prompt.models:
            is_application = self._project.provider(model).is_application
            if not (rendered.messages or case.documents or is_application):
                hint = "Give the suite a `prompt.template`, or give the case `messages`."
                raise Problem("there is nothing to send for this case", hint)
            request = case_request(self._prompt, case, rendered, application=is_application)
            check_refusal(self._project, self._findings, model, request, source)
        self._kinds_asked.add(kind)


def _place_of_turns(path: str, value: Any) -> tuple[str, list[Any]] | None:
    """The path and the turns of the conversation that a value is, or that it wraps."""
    places = {path: value}
    if isinstance(value, list) and value:
        places[f"{path}[0]"] = value[0]
    elif isinstance(value, dict) and "messages" in value:
        places[f"{path}.messages"] = value["messages"]
    for place, held in places.items():
        turns = as_turns(held)
        if is_chat(turns):
            return place, turns
    return None
