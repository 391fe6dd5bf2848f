"""A target that is behind a URL."""

import json
import re
from functools import cached_property
from urllib.parse import urljoin, urlsplit

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.model.messages import Reply, Request
from promptjury.providers.address import Address
from promptjury.providers.applications.base import Application, documents_of
from promptjury.providers.applications.config import PORT
from promptjury.providers.applications.http_requests import HttpRequest, RequestTemplate
from promptjury.providers.applications.server import Server, check_port
from promptjury.providers.environment import filled
from promptjury.providers.faults import Cause, Fault, explanation, is_html
from promptjury.providers.remote import Remote
from promptjury.templating import TemplateError

_ALWAYS_GIVEN = {"variables", "prompt", "messages", "documents"}
_ENV_IN_TEMPLATE = re.compile(r"\{\{[^}]*?\benv\.(\w+)")
_JSON_TYPE = re.compile(r"[^;]*[/+]json(;|\s|$)")
_STREAM_TYPE = re.compile(r"[^;]*(event-stream|ndjson|jsonl|json-seq|json-lines|stream\+json)")
_ANY_PORT = "80"
"""Stands in for {{port}} where the URL is only checked or compared."""


class HttpApplication(Application, Remote):
    def missing_setup(self) -> Problem | None:
        try:
            self._template  # noqa: B018
        except TemplateError as error:
            return self._template_problem(error)
        if self.config.method == "GET" and not isinstance(self.config.body, dict | None):
            return Problem(f"the `body` of `{self.name}` becomes the query of a GET", "Make it a mapping.")
        return self._address.problem(self.name, needs_key=bool(self.config.api_key_env)) or super().missing_setup()

    def refuses(self, request: Request) -> Problem | None:
        if self._unfit:
            return None  # `missing_setup` reports why.
        template = self._template
        if not template.sends_whole_input:
            is_conversation = any(message.role == "assistant" for message in request.messages)
            for field, is_needed in (("documents", documents_of(request)), ("messages", is_conversation)):
                if is_needed and field not in template.variables:
                    hint = f'Add `{field}: "{{{{{field}}}}}"` to its `body`.'
                    return Problem(f"the provider `{self.name}` would not be sent the case's {field}", hint)
        if template.sends_whole_input or "documents" in template.variables:
            return self._missing_variable(request)  # Rendering would read every document.
        try:
            self._render(request)
        except Problem as problem:
            return problem
        return None

    async def aclose(self) -> None:
        try:
            if self._server:
                await self._server.stop()
        finally:
            await super().aclose()

    @cached_property
    def _template(self) -> RequestTemplate:
        return RequestTemplate(self.config)

    @cached_property
    def _server(self) -> Server | None:
        if not self.config.start:
            return None
        return Server(self.config.start, self._workdir, self._check_ready, self.config.timeout)

    def _settings(self) -> JsonObject:
        # A started server is known by its code. Its keys and other variables differ from one machine to the next.
        address = self.config.url if self.config.start else self._address.identity()
        return super()._settings() | {"address": address, "method": self.config.method, "body": self.config.body}

    def _find_address(self) -> Address:
        url = self.config.url or ""
        if self.config.start:
            url = PORT.sub(_ANY_PORT, url)
        key_variables = (self.config.api_key_env,) if self.config.api_key_env else ()
        variables_in_body = _ENV_IN_TEMPLATE.findall(json.dumps(self.config.body))
        return Address(url, self.config.headers, key_variables, "authorization", variables_in_body)

    def _missing_code(self) -> Problem | None:
        return self._missing_command(self.config.start) if self.config.start else None

    def _missing_variable(self, request: Request) -> Problem | None:
        missing = self._template.variables - _ALWAYS_GIVEN - self._own_values().keys() - request.variables.keys()
        if not missing:
            return None
        return Problem(f"in the provider `{self.name}`, the variable `{min(missing)}` has no value")

    def _template_problem(self, error: TemplateError) -> Problem:
        return Problem(f"in the provider `{self.name}`, {error.message}", error.hint)

    async def _prepare(self) -> None:
        await super()._prepare()
        if self._server:
            await self._server.ensure_running()

    async def _check_ready(self) -> None:
        assert self._server
        port = self._server.port
        url = PORT.sub(str(port), filled(self.config.url or ""))
        if self.config.ready:
            ready_url = urljoin(url, PORT.sub(str(port), self.config.ready))
            await self._http().send("GET", ready_url, self._address.headers)
        else:
            await check_port(urlsplit(url).hostname or "", port)

    async def _attempt(self, request: Request) -> Reply:
        try:
            url, headers, body = self._render(request)
        except Problem as problem:
            raise Fault(Cause.REJECTED, str(problem)) from None
        try:
            response = await self._http().send(self.config.method, url, headers, body)
        except Fault as fault:
            # An application may well answer 403 or 404 to some cases and not to others.
            if fault.cause is Cause.UNKNOWN_MODEL or fault.status == 403:
                fault.cause = Cause.REJECTED
            raise

        text = response.data.decode("utf-8-sig", errors="replace")
        content_type = response.headers.get("content-type", "").lower()
        if is_html(text):
            raise Fault(Cause.TRANSIENT, f"the answer is {explanation(text)}")
        if self.config.stream or _STREAM_TYPE.match(content_type):
            return self._answers.read_stream(text, request)
        if _JSON_TYPE.match(content_type):
            return self._answers.read_json(text, request)
        return self._answers.read_text(text, request)

    def _own_values(self) -> JsonObject:
        """What templates can read beside the application's input."""
        values: JsonObject = {"env": self._address.variables}
        if self._server:
            values["port"] = self._server.port
        return values

    def _render(self, request: Request) -> HttpRequest:
        try:
            return self._template.render(self._input(request), self._own_values(), self._address.headers)
        except TemplateError as error:
            raise self._template_problem(error) from None


PROVIDER = HttpApplication
