"""Values that are taken from the environment."""

import os
import re

from promptjury.common.problems import Problem

REFERENCE = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}|\$\{(\w+)\}")


def variable(name: str) -> str:
    """A variable's value, without the newline that a pasted secret often has. GitHub passes a missing one as empty."""
    return os.environ.get(name, "").strip()


def first_variable(*names: str) -> str:
    """The value of the first of these variables that is set, or an empty string."""
    return next(filter(None, map(variable, names)), "")


def referenced(text: str) -> list[str]:
    """The variables that a text names as `${NAME}` or `{{env.NAME}}`."""
    return [match[1] or match[2] for match in REFERENCE.finditer(text)]


def filled(text: str) -> str:
    return REFERENCE.sub(lambda match: variable(match[1] or match[2]), text)


def unset(provider: str, *names: str, alternative: str = "") -> Problem:
    in_workflow = f"{names[0]}: ${{{{ secrets.{names[0]} }}}}"
    hint = f"Export it. In a workflow, pass it under the step's `env:`, as `{in_workflow}`. {alternative}"
    return Problem(f"the provider `{provider}` needs {' or '.join(names)}, which is not set", hint.strip())
