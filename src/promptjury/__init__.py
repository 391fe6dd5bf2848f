"""promptjury tells a pull request whether it made a prompt worse.

Names load on first use, so that `--help` and the pytest plugin start at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from promptjury.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    from importlib.util import find_spec

    # `from promptjury import MODULE` asks here first.
    if not name.startswith("_") and not find_spec(f"{__name__}.{name}"):
        api = import_module("promptjury.api")
        if name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
