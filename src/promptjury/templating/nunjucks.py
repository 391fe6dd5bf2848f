"""Templates as promptfoo reads them. Nunjucks is Jinja's syntax with JavaScript's values, so Jinja renders it."""

import json
from collections.abc import Mapping
from typing import Any

from jinja2 import ChainableUndefined, Undefined, pass_context
from jinja2.runtime import Context

from promptjury.templating.deadline import check_clock
from promptjury.templating.jinja import JinjaTemplate
from promptjury.templating.sandbox import Sandbox
from promptjury.templating.template import IncludedTexts


class NunjucksTemplate(JinjaTemplate):
    """A missing variable prints nothing, so every use has a fallback."""

    def __init__(self, text: str, included: IncludedTexts) -> None:
        super().__init__(text, included, _NunjucksSandbox)
        self.variables -= {"null"}
        self.uses = tuple(use._replace(has_fallback=True) for use in self.uses if use.path != ("null",))

    def render(self, values: Mapping[str, Any]) -> str:
        return super().render({name: _as_javascript(values[name]) for name in self.variables if name in values})

    def value(self, values: Mapping[str, Any]) -> Any:
        return self.render(values)


def stringify(value: Any, indent: int | None = None) -> str:
    """JSON as JavaScript's `JSON.stringify` writes it."""
    separators = (",", ": ") if indent else (",", ":")
    return json.dumps(_as_javascript(value), ensure_ascii=False, indent=indent, separators=separators)


def to_text(value: Any) -> str:
    """A value as Nunjucks prints it, except that an object is JSON and not `[object Object]`."""
    if value is None or isinstance(value, Undefined):
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return ",".join(map(to_text, value))
    return stringify(value)


class _Array(list[Any]):
    def __bool__(self) -> bool:
        return True  # In JavaScript even an empty array is true.


def _as_javascript(value: Any) -> Any:
    if isinstance(value, list):
        return _Array(map(_as_javascript, value))
    if isinstance(value, dict):
        return {key: _as_javascript(item) for key, item in value.items()}
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


@pass_context  # Without this, Jinja renders constants while it compiles, when the clock is not running.
def _finalize(_: Context, value: Any) -> str:
    check_clock()
    return to_text(value)


def _dump(value: Any, indent: int | None = None) -> str:
    return "" if isinstance(value, Undefined) else stringify(value, indent)


class _NunjucksSandbox(Sandbox):
    def __init__(self, included: Mapping[str, str]) -> None:
        super().__init__(included)
        self.undefined = ChainableUndefined
        self.finalize = _finalize
        self.globals["null"] = None
        self.filters |= {"dump": _dump, "load": json.loads, "string": to_text}

    def getattr(self, obj: Any, attribute: str) -> Any:
        if attribute == "length" and isinstance(obj, str | list):
            return len(obj)
        return super().getattr(obj, attribute)
