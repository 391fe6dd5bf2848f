"""Values taken from the environment, and keeping the secret ones out of what we hand on."""

import os
import re
from collections.abc import Iterable
from urllib.parse import quote

from promptjury.common.problems import Problem

REFERENCE = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}|\$\{(\w+)\}")
HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"(keys?|token|secrets?|passw(or)?d|credentials?|auth(orization)?|cookie)(?![a-z])", re.I)
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{16}")
_PLAIN_WORDS = re.compile(r"[A-Za-z_]{,12}")
_SHORTEST_SECRET = 8


def variable(name: str) -> str:
    """A variable's value, without the newline that a pasted secret often has. GitHub passes a missing one as empty."""
    return os.environ.get(name, "").strip()


def referenced(text: str) -> list[str]:
    return [match[1] or match[2] for match in REFERENCE.finditer(text)]


def filled(text: str) -> str:
    return REFERENCE.sub(lambda match: variable(match[1] or match[2]), text)


def unset(provider: str, *names: str) -> Problem:
    hint = f"Export it; in a workflow, pass it under the step's `env:`, as `{names[0]}: ${{{{ secrets.{names[0]} }}}}`."
    return Problem(f"the provider `{provider}` needs {' or '.join(names)}, which is not set", hint)


def child_environment() -> dict[str, str]:
    """What an application's process inherits: everything but the tokens that GitHub gave to the action."""
    withheld = ("INPUT_GITHUB-TOKEN", "INPUT_GITHUB_TOKEN", "ACTIONS_")
    return {name: value for name, value in os.environ.items() if not name.startswith(withheld)}


def names_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


class Secrets:
    """Hides values. An error loses all of them; a reply, which is graded, only those that can be nothing but secret."""

    def __init__(self, secret: Iterable[str], private: Iterable[str] = ()) -> None:
        """`private` values came from the environment, but may be as harmless as a host or a model's name."""
        secret, private = [*secret], [*private]
        self._in_errors = _spellings(secret + private)
        self._in_replies = _spellings(
            [value for value in secret if not _PLAIN_WORDS.fullmatch(value)]
            + [value for value in private if _RANDOM_RUN.search(value) and "://" not in value]
        )

    def from_error(self, text: str) -> str:
        return _without(self._in_errors, text)

    def from_reply(self, text: str) -> str:
        return _without(self._in_replies, text)


def _spellings(values: list[str]) -> list[str]:
    """Each value as it is, in a URL and in JSON; longest first, as one may hold another."""
    spelt = {
        spelling
        for value in values
        if len(value) >= _SHORTEST_SECRET
        for spelling in (value, quote(value, safe="", errors="replace"), value.replace("/", r"\/"))
    }
    return sorted(spelt, key=len, reverse=True)


def _without(values: list[str], text: str) -> str:
    for value in values:
        text = text.replace(value, HIDDEN)
    return text
