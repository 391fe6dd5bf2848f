"""The page's styles and scripts, each joined into one inline element, and the policy that lets only those run."""

import posixpath
import re
from base64 import b64encode
from hashlib import sha256

from promptjury.common.assets import asset

_SHEETS = ("base", "controls", "summary", "cases", "case", "charts")
# Each pattern begins with a line feed, which `re` finds far sooner than `^`.
_IMPORT = re.compile(r'\nimport (\{[^}]*\}) from "([^"]+)";')
_EXPORT = re.compile(r"\nexport ((?:const|function|async function) (\w+))")


def styles() -> str:
    return "".join(asset(f"report/styles/{name}.css") for name in _SHEETS)


def script() -> str:
    """`main.js` and all that it imports.

    Inline modules cannot import each other, so each becomes a function that returns its exports. Modules keep to
    named imports and exported declarations, with no cycles.
    """
    linked: dict[str, str] = {}

    def link(path: str) -> str:
        def bind(found: re.Match[str]) -> str:
            return f"\nconst {found[1]} = {link(posixpath.normpath(posixpath.join(path, '..', found[2])))};"

        module = f'modules["{path}"]'
        if path not in linked:
            source = _IMPORT.sub(bind, asset(f"report/scripts/{path}"))
            names = ", ".join(name for _, name in _EXPORT.findall(source))
            body = _EXPORT.sub(r"\n\1", source)
            linked[path] = f"{module} = (() => {{\n{body}return {{ {names} }};\n}})();\n"
        return module

    link("main.js")
    return "const modules = {};\n" + "".join(linked.values())


def policy(styles: str, script: str) -> str:
    """A Content-Security-Policy: no network, no other code, and no way for a script to turn text into markup."""
    style_hash, script_hash = (b64encode(sha256(text.encode()).digest()).decode() for text in (styles, script))
    return (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
