"""Where an HTTP provider is and what opens it: a URL and headers, filled from the environment."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from promptjury.common.problems import Problem
from promptjury.common.values import digest
from promptjury.providers.environment import Secrets, filled, names_a_secret, referenced, unset, variable


def fits_a_header(value: str) -> bool:
    return re.fullmatch(r"[\t -~]*", value) is not None


def shown(url: str) -> str:
    """The URL without its credentials and query."""
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url, flags=re.S)


class Address:
    def __init__(
        self,
        url: str,
        headers: dict[str, str],
        key_variables: tuple[str, ...],
        key_header: str,
        more: Iterable[str] = (),
    ) -> None:
        """`more` names variables that are used elsewhere in a request."""
        self._written, self._key_variables, self._key_header = headers, key_variables, key_header
        self.variables = {name: variable(name) for name in [*referenced(" ".join([url, *headers.values()])), *more]}
        self.url = filled(url).strip()
        self.own_headers = {name.lower(): filled(value).strip() for name, value in headers.items()}
        self.key_variable = next(filter(variable, key_variables), None)
        self._key = variable(self.key_variable) if self.key_variable else ""
        value = f"Bearer {self._key}" if key_header == "authorization" else self._key
        self.headers = ({key_header: value} if self._key else {}) | self.own_headers

    def identity(self, *more: object) -> str:
        """Readable, and different for whatever may change a reply. The key cannot, so a new one keeps the cache."""
        parts = [self.url, self.own_headers, self.variables, *more]
        return f"{self.secrets().from_reply(shown(self.url))} {digest(ascii(parts), 16)}"

    def problem(self, provider: str, needs_key: bool) -> Problem | None:
        if empty := [name for name, value in self.variables.items() if not value]:
            return unset(provider, empty[0])
        if needs_key and not self.headers.keys() & {self._key_header, "authorization"}:
            return unset(provider, *self._key_variables)
        mend = "Set it again, without line breaks or letters outside ASCII."
        if not fits_a_header(self._key):
            return Problem(f"{self.key_variable} holds characters that an HTTP header cannot carry", mend)
        for name, value in self.own_headers.items():
            if not fits_a_header(value):
                return Problem(f"the header `{name}` of `{provider}` holds characters that HTTP cannot carry", mend)
        if not self._is_url():
            hint = "Write it in full, such as http://127.0.0.1:8000/v1."
            return Problem(f"the provider `{provider}` has a URL that is not valid", hint)
        return None

    def secrets(self) -> Secrets:
        secret = [self._key]
        secret += [value for name, value in self.variables.items() if names_a_secret(name)]
        for name, written in self._written.items():
            if names_a_secret(name):
                secret += [*filled(written).split()[-1:], *map(variable, referenced(written))]
        if self._is_url():
            parts = urlsplit(self.url)
            secret += [unquote(parts.password or parts.username or "")]
            secret += [value for name, value in parse_qsl(parts.query) if names_a_secret(name)]
        # The host is what an error about the connection has to name.
        origin = "/".join(shown(self.url).split("/")[:3])
        return Secrets(secret, [value for value in self.variables.values() if not ("://" in value or value in origin)])

    def _is_url(self) -> bool:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            return False
        return bool(usable) and self.url.isprintable() and " " not in parts.netloc
