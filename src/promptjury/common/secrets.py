"""The secrets that this process knows of, and hiding them on the way to every file and stream."""

import os
import re
from urllib.parse import quote

HIDDEN = "[hidden]"

_SHORTEST_SECRET = 8
_SECRET_NAME = re.compile(r"(keys?|token|secrets?|passw(or)?d|credentials?|auth(orization)?|cookie)(?![a-z])", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_WORD_OR_NUMBER = re.compile(r"[A-Za-z_]{,12}|[\d.]+")
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{16}")

# Each list is sorted longest first, as one secret may hold another.
_hidden_everywhere: list[str] = []
_hidden_in_errors: list[str] = []


def names_a_secret(name: str) -> bool:
    """Whether a variable or a header with this name holds a secret."""
    return bool(_SECRET_NAME.search(name))


def register_secret(value: str) -> None:
    """Hide a key from now on. One that is a plain word or a number could stand in an answer, so only errors lose it."""
    _add(_hidden_in_errors, value)
    if not _WORD_OR_NUMBER.fullmatch(value):
        _add(_hidden_everywhere, value)


def register_private(value: str) -> None:
    """Hide a value that may be as harmless as a host's name: in errors, and everywhere if it looks random."""
    _add(_hidden_in_errors, value)
    if _RANDOM_RUN.search(value) and "://" not in value:
        _add(_hidden_everywhere, value)


def register_environment() -> None:
    """Plugins and applications see the whole environment, and may quote any of it."""
    for name, value in os.environ.items():
        for password in _PASSWORD_IN_URL.findall(value):
            register_private(password)
        if not names_a_secret(name) or value.startswith("/"):
            continue
        # CACHE_KEY=support-tickets and AUTH_URL=https://example.com hold no secret. Hiding them would change answers.
        is_words = re.fullmatch(r"[a-z_ -]+", value)
        is_plain_url = "://" in value and not _RANDOM_RUN.search(value)
        if is_words or is_plain_url:
            register_private(value.strip())
        else:
            register_secret(value.strip())


def hide_secrets(text: str) -> str:
    return _without(_hidden_everywhere, text)


def hide_secrets_in_error(text: str) -> str:
    """Call this before shortening a message, which could leave half of a key."""
    return _without(_hidden_in_errors, text)


def hide_secrets_in_bytes(data: bytes) -> bytes:
    for secret in _hidden_everywhere:
        data = data.replace(secret.encode(errors="replace"), HIDDEN.encode())
    return data


def _add(known: list[str], value: str) -> None:
    if len(value) < _SHORTEST_SECRET or value in known:
        return
    in_url = quote(value, safe="", errors="replace")
    in_json = value.replace("/", r"\/")
    known[:] = sorted({*known, value, in_url, in_json}, key=len, reverse=True)


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return text
