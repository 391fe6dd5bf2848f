"""Chooses the class for a template's syntax. Jinja and Mustache are imported only when a template needs them."""

from collections.abc import Callable
from functools import lru_cache

from promptjury.common import limits
from promptjury.templating.python_strings import DollarTemplate, FormatTemplate
from promptjury.templating.simple import SimpleTemplate, is_simple
from promptjury.templating.template import IncludedTexts, Template, TemplateError

_TAG_OPENERS = {
    "jinja": ("{{", "{%", "{#"),
    "nunjucks": ("{{", "{%", "{#"),
    "mustache": ("{{",),
    "format": ("{",),
    "dollar": ("$",),
    "none": (),
}


@lru_cache(maxsize=4096)
def compile_template(text: str, syntax: str = "jinja", included: IncludedTexts = ()) -> Template:
    """Raises TemplateError if the text is not valid. `included` comes from `collect_includes`."""
    tags = sum(text.count(opener) for opener in _TAG_OPENERS[syntax])
    if tags > limits.TEMPLATE_TAGS:
        hint = "Loop over a list, or set `syntax: none` if it is plain text."
        raise TemplateError(f"the template has more than {limits.TEMPLATE_TAGS:,} tags", hint)
    if syntax == "format":
        return FormatTemplate(text)
    if not tags:
        return Template(text)
    if syntax == "dollar":
        return DollarTemplate(text)
    if syntax == "mustache":
        from promptjury.templating.mustache import MustacheTemplate

        return MustacheTemplate(text, included)
    if syntax == "nunjucks":
        from promptjury.templating.nunjucks import NunjucksTemplate

        return NunjucksTemplate(text, included)
    if is_simple(text):
        return SimpleTemplate(text)
    from promptjury.templating.jinja import JinjaTemplate

    return JinjaTemplate(text, included)


def collect_includes(text: str, syntax: str, read: Callable[[str], str]) -> IncludedTexts:
    """Every template that the text includes, at any depth. `read` gives the text for a name, or raises Problem."""
    texts: dict[str, str] = {}
    pending = list(compile_template(text, syntax).includes)
    while pending:
        name = pending.pop(0)
        if name in texts:
            continue
        texts[name] = read(name)
        try:
            pending += compile_template(texts[name], syntax).includes
        except TemplateError as error:
            raise TemplateError(f"on line {error.line} of `{name}`, {error.message}", error.hint) from None
    return tuple(texts.items())
