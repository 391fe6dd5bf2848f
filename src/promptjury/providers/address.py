"""Where an HTTP provider is and how to get in: a URL and headers, filled from the environment."""

import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from promptjury.common.problems import Problem
from promptjury.common.secrets import hide_secrets, names_a_secret, register_private, register_secret
from promptjury.common.values import digest
from promptjury.providers.environment import filled, referenced, unset, variable

_KEY_HEADERS = {"authorization", "proxy-authorization", "cookie", "api-key", "x-api-key", "x-goog-api-key"}
_SIGNATURE_PARAMETERS = {"sig", "signature", "code"}


def fits_a_header(value: str) -> bool:
    return re.fullmatch(r"[\t -~]*", value) is not None


def shown(url: str) -> str:
    """The URL without its user, password and query."""
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url, flags=re.DOTALL)


def is_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_usable and text.isprintable() and " " not in parts.netloc


class Address:
    def __init__(
        self,
        url: str,
        headers: dict[str, str],
        key_variables: tuple[str, ...],
        key_header: str,
        other_variables: Iterable[str] = (),
    ) -> None:
        """`other_variables` are used elsewhere in a request, such as in its body."""
        self._written_headers = {name.lower(): value for name, value in headers.items()}
        self._key_variables = key_variables
        self._key_header = key_header
        self._other_variables = list(other_variables)

        names = referenced(" ".join([url, *headers.values()])) + self._other_variables
        self.variables = {name: variable(name) for name in names}
        self.url = filled(url).strip()
        self.key_variable = next(filter(variable, key_variables), None)
        self._key = variable(self.key_variable) if self.key_variable else ""

        self.own_headers = {name: filled(value).strip() for name, value in self._written_headers.items()}
        self.headers = dict(self.own_headers)
        if self._key:
            self.headers.setdefault(key_header, f"Bearer {self._key}" if key_header == "authorization" else self._key)

    @property
    def has_key(self) -> bool:
        return self._key_header in self.headers or "authorization" in self.headers

    def identity(self, *other_settings: object) -> str:
        """A name that changes with whatever may change a reply. Credentials cannot, so new ones keep the cache."""
        url = hide_secrets(shown(self.url))
        query = [(name, value) for name, value in self._query() if not _is_secret_parameter(name)]
        headers = {
            name: self._without_credentials(name, written)
            for name, written in self._written_headers.items()
            if name not in _KEY_HEADERS
        }
        variables = {name: variable(name) for name in self._other_variables if not names_a_secret(name)}
        settings = [url, query, headers, variables, *other_settings]
        return f"{url} {digest(ascii(settings), 16)}"

    def _without_credentials(self, name: str, written: str) -> str:
        holds_a_secret = any(map(names_a_secret, [name, *referenced(written)]))
        return written if holds_a_secret else self.own_headers[name]

    def problem(self, provider: str, needs_key: bool) -> Problem | None:
        for name, value in self.variables.items():
            if not value:
                return unset(provider, name)
        if needs_key and not self.has_key:
            return unset(provider, *self._key_variables)
        hint = "Set it again, without line breaks or letters outside ASCII."
        if not fits_a_header(self._key):
            return Problem(f"{self.key_variable} holds characters that an HTTP header cannot carry", hint)
        for name, value in self.own_headers.items():
            if not fits_a_header(value):
                return Problem(f"the header `{name}` of `{provider}` holds characters that HTTP cannot carry", hint)
        if not is_url(self.url):
            hint = "Write it in full, such as http://127.0.0.1:8000/v1."
            return Problem(f"the provider `{provider}` has a URL that is not valid", hint)
        return None

    def register_secrets(self) -> None:
        register_secret(self._key)
        origin = "/".join(shown(self.url).split("/")[:3])
        for name, value in self.variables.items():
            if names_a_secret(name):
                register_secret(value)
            elif "://" not in value and value not in origin:  # an error about the connection has to name the host
                register_private(value)
        for name, written in self._written_headers.items():
            if names_a_secret(name):
                register_secret(self.own_headers[name].rpartition(" ")[2])  # the word after `Bearer`
                for variable_name in referenced(written):
                    register_secret(variable(variable_name))
        for name, value in self._query():
            if _is_secret_parameter(name):
                register_secret(value)
        if is_url(self.url):
            parts = urlsplit(self.url)
            user = unquote(parts.username or "")
            password = unquote(parts.password or "")
            register_secret(password or user)
            register_secret(b64encode(f"{user}:{password}".encode()).decode())  # as it stands in the header

    def _query(self) -> list[tuple[str, str]]:
        return parse_qsl(self.url.partition("?")[2], keep_blank_values=True)


def _is_secret_parameter(name: str) -> bool:
    return names_a_secret(name) or name.lower() in _SIGNATURE_PARAMETERS
