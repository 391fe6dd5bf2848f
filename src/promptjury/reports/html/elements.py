"""Builds markup in which every text is escaped. Templates would take longer to compile than a small run takes."""

from collections.abc import Sequence

from markupsafe import Markup, escape

Child = str | None | Sequence["Child"]


def element(selector: str, *children: Child, **attributes: str | bool | None) -> Markup:
    """`element("a.badge", "text", href=url)`. A child or an attribute that is None is left out, and so is False."""
    tag, *classes = selector.split(".")
    pairs = {"class": " ".join(classes) or None, **attributes}
    written = [_attribute(name, value) for name, value in pairs.items() if value not in (None, False)]
    return Markup("<{0}{1}>{2}</{0}>").format(tag, join(written), join(children))


def join(children: Child) -> Markup:
    if children is None:
        return Markup()
    if isinstance(children, str):
        return escape(children)
    return Markup().join(map(join, children))


def _attribute(name: str, value: object) -> Markup:
    name = name.replace("_", "-")
    if value is True:
        return Markup(" {}").format(name)
    return Markup(' {}="{}"').format(name, value)
