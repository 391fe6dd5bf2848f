"""The request to an `http` target, from the templates in its entry."""

from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import msgspec

from promptjury.common.problems import Problem
from promptjury.common.settings import JsonObject
from promptjury.common.values import as_text
from promptjury.providers.address import fits_a_header
from promptjury.providers.config import ProviderConfig
from promptjury.providers.environment import REFERENCE
from promptjury.providers.replies import parse_json
from promptjury.templating import TreeTemplate, compile_template

_JSON = {"content-type": "application/json"}


class HttpRequest(NamedTuple):
    url: str
    headers: dict[str, str]
    body: bytes | None


class RequestTemplate:
    """Raises TemplateError if a template is not valid, and when rendering, Problem too."""

    def __init__(self, config: ProviderConfig) -> None:
        self._config = config
        self._url = compile_template(_with_jinja_references(config.url or ""))
        self._headers = TreeTemplate(
            {name.lower(): _with_jinja_references(value) for name, value in config.headers.items()}
        )
        self._body = TreeTemplate(_as_tree(config.body))
        self.variables = {*self._url.variables, *self._headers.variables, *self._body.variables}
        self.sends_whole_input = config.body is None and config.method != "GET"

    def render(self, given: JsonObject, settings: JsonObject, fixed_headers: dict[str, str]) -> HttpRequest:
        """`given` is the application's input. `settings` has `env`, and `port` for a server that was started."""
        values = given | settings
        if values["prompt"] is None:
            del values["prompt"]  # A template that reads it is then an error, and does not send null.
        url = self._render_url(values, settings)
        headers = fixed_headers | self._render_headers(values)
        content = given if self._config.body is None else self._body.render(values)

        if self._config.method == "GET":
            if self._config.body:
                url += ("&" if "?" in url else "?") + _as_form(content)
            return HttpRequest(url, headers, None)
        content_type = headers.get("content-type", "json")
        if "x-www-form-urlencoded" in content_type and isinstance(content, dict):
            return HttpRequest(url, headers, _as_form(content).encode())
        if isinstance(content, str) and "json" not in content_type:
            return HttpRequest(url, headers, content.encode())
        return HttpRequest(url, _JSON | headers, msgspec.json.encode(content))

    def _render_url(self, values: JsonObject, settings: JsonObject) -> str:
        encoded = {name: _percent_encode(values[name]) for name in self._url.variables if name in values}
        return self._url.render(values | encoded | settings).strip()

    def _render_headers(self, values: JsonObject) -> dict[str, str]:
        headers = {name: as_text(value).strip() for name, value in self._headers.render(values).items()}
        for name, value in headers.items():
            if not fits_a_header(value):
                hint = "Send this value in the `body`."
                raise Problem(f"the header `{name}` would hold characters that HTTP cannot carry", hint)
        return headers


def _with_jinja_references(text: str) -> str:
    """`${NAME}` and `{{env.NAME}}` both become `{{env['NAME']}}`."""
    return REFERENCE.sub(lambda match: "{{env['" + (match[1] or match[2]) + "']}}", text)


def _as_tree(body: Any) -> Any:
    """A body that is written as JSON text is parsed first, so that no value can break out of its quotes."""
    parsed = parse_json(body) if isinstance(body, str) else None
    return parsed if isinstance(parsed, dict | list) else body


def _percent_encode(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _percent_encode(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_percent_encode(item) for item in value]
    return quote(as_text(value), safe="")


def _as_form(fields: JsonObject) -> str:
    return urlencode({name: as_text(value) for name, value in fields.items()})
