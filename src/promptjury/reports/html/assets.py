"""The page's styles and scripts, and the policy that lets only those run."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from importlib.resources.abc import Traversable

from msgspec import json

_STYLESHEETS = (
    "base",
    "status",
    "controls",
    "text",
    "tables",
    "run-card",
    "summary",
    "cases",
    "case",
    "timeline",
    "charts",
)


def _report_folder() -> Traversable:
    return files("promptjury.templates") / "report"


def styles() -> str:
    folder = _report_folder() / "styles"
    return "".join((folder / f"{name}.css").read_text(encoding="utf-8") for name in _STYLESHEETS)


def import_map() -> str:
    """Maps the name of each module, such as `report/ui/dom.js`, to a `data:` URL that holds its source."""
    imports = {}
    for name, file in _modules(_report_folder() / "scripts", "report"):
        imports[name] = f"data:text/javascript;base64,{b64encode(file.read_bytes()).decode()}"
    return json.encode({"imports": imports}, order="sorted").decode()


def _modules(folder: Traversable, prefix: str) -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir():
        name = f"{prefix}/{entry.name}"
        if name.endswith(".js"):
            yield name, entry
        elif entry.is_dir():
            yield from _modules(entry, name)


def nonce_for(markup: str) -> str:
    """A digest of the only part of the page where untrusted text stands in markup.

    No text can hold its own digest, so this is as safe as a random nonce, and one report always gives one page.
    """
    return sha256(markup.encode(errors="replace")).hexdigest()[:32]


def security_policy(nonce: str) -> str:
    """No request, no other script or style, and no way for a script to turn text into markup.

    A module passes its nonce on to the modules that it imports, so `data:` URLs in general need not be allowed.
    """
    directives = [
        "default-src 'none'",
        f"style-src 'nonce-{nonce}'",
        f"script-src 'nonce-{nonce}'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "require-trusted-types-for 'script'",
    ]
    return "; ".join(directives)
