"""An application behind a URL."""

import json
import re
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

import msgspec

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.common.values import MISSING, as_text
from promptjury.model.messages import Reply, Request
from promptjury.providers.address import Address, fits_a_header
from promptjury.providers.applications.base import Application, documents_of
from promptjury.providers.environment import REFERENCE
from promptjury.providers.faults import Cause, Fault, explanation, is_html
from promptjury.providers.remote import JSON, Remote
from promptjury.providers.replies import parse_json
from promptjury.templating import Template, TemplateError, TreeTemplate, compile_template

_GIVEN = {"variables", "prompt", "messages", "documents", "env"}


class HttpApplication(Remote, Application):
    @cached_property
    def endpoint(self) -> str:
        return f"http {self.config.method} {self._address.identity(self.config.body, *self._reading())}"

    def missing_setup(self) -> Problem | None:
        try:
            self._variables_used()
        except TemplateError as error:
            return Problem(f"in the provider `{self.name}`, {error.message}", error.hint)
        if self.config.method == "GET" and not isinstance(self.config.body, dict | None):
            return Problem(f"the `body` of `{self.name}` becomes the query of a GET", "Make it a mapping.")
        return self._address.problem(self.name, needs_key=bool(self.config.api_key_env))

    def refuses(self, request: Request) -> Problem | None:
        if self._unfit:
            return None  # which `missing_setup` reports
        used, sends_all = self._variables_used(), self.config.body is None and self.config.method != "GET"
        conversation = any(message.role == "assistant" for message in request.messages)
        for field, needed in (("documents", documents_of(request)), ("messages", conversation)):
            if needed and not sends_all and field not in used:
                hint = f'Add `{field}: "{{{{{field}}}}}"` to its `body`.'
                return Problem(f"the provider `{self.name}` would not be sent the case's {field}", hint)
        if "documents" not in used and not sends_all:  # else this would read every document
            try:
                self._render(self._input(request))
            except Problem as problem:
                return problem
        elif absent := used - _GIVEN - request.variables.keys():
            return Problem(f"in the provider `{self.name}`, the variable `{min(absent)}` has no value")
        return None

    async def _attempt(self, request: Request) -> Reply:
        try:
            url, headers, body = self._render(self._input(request))
        except Problem as problem:
            raise Fault(Cause.REJECTED, str(problem)) from None
        try:
            answer = await self._http().send(self.config.method, url, headers, body)
        except Fault as fault:
            # An application may well answer so to some cases and not to others.
            if fault.cause is Cause.UNKNOWN_MODEL or fault.status == 403:
                fault.cause = Cause.REJECTED
            raise
        text = answer.data.decode("utf-8-sig", errors="replace")
        if is_html(text):
            raise Fault(Cause.TRANSIENT, f"the answer is {explanation(text)}")
        is_json = re.match(r"[^;]*[/+]json\b", answer.headers.get("content-type", ""))
        return self._read_json(text) if is_json else self._read(text)

    def _render(self, given: JsonObject) -> tuple[str, dict[str, str], bytes | None]:
        url, headers, body = self._templates
        values = given | {"env": self._address.variables}
        if values["prompt"] is None:
            del values["prompt"]  # so that a template that reads it is an error, and sends no null
        try:
            quoted = {name: _for_url(values[name]) for name in url.variables - {"env"} if name in values}
            target = url.render(values | quoted).strip()
            own = {name: as_text(value).strip() for name, value in headers.render(values).items()}
            content = given if self.config.body is None else body.render(values)
        except TemplateError as error:
            raise Problem(f"in the provider `{self.name}`, {error.message}", error.hint) from None
        for name, value in own.items():
            if not fits_a_header(value):
                raise Problem(f"the header `{name}` would hold characters that HTTP cannot carry", "Use the `body`.")
        own = self._address.headers | own
        if self.config.method == "GET":
            query = _form(content) if self.config.body else ""
            return target + (query and ("&" if "?" in target else "?") + query), own, None
        kind = own.get("content-type", "json")
        if "x-www-form-urlencoded" in kind and isinstance(content, dict):
            return target, own, _form(content).encode()
        if isinstance(content, str) and "json" not in kind:
            return target, own, content.encode()
        return target, JSON | own, msgspec.json.encode(content)

    @cached_property
    def _templates(self) -> tuple[Template, TreeTemplate, TreeTemplate]:
        def jinja(text: str) -> str:
            return REFERENCE.sub(lambda match: f"{{{{env['{match[1] or match[2]}']}}}}", text)

        headers = {name.lower(): jinja(value) for name, value in self.config.headers.items()}
        return compile_template(jinja(self.config.url or "")), TreeTemplate(headers), TreeTemplate(self._body)

    @cached_property
    def _body(self) -> Any:
        """A body written as JSON text is a tree too, so that no value can break out of its quotes."""
        body = self.config.body
        parsed = parse_json(body) if isinstance(body, str) else MISSING
        return parsed if isinstance(parsed, dict | list) else body

    def _variables_used(self) -> set[str]:
        return {name for template in self._templates for name in template.variables}

    def _find_address(self) -> Address:
        keys = (self.config.api_key_env,) if self.config.api_key_env else ()
        in_body = re.findall(r"\{\{[^}]*?\benv\.(\w+)", json.dumps(self.config.body))
        return Address(self.config.url or "", self.config.headers, keys, "authorization", in_body)


def _for_url(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _for_url(item) for name, item in value.items()}
    return [_for_url(item) for item in value] if isinstance(value, list) else quote(as_text(value), safe="")


def _form(fields: JsonObject) -> str:
    return urlencode({name: as_text(value) for name, value in fields.items()})


PROVIDER = HttpApplication
