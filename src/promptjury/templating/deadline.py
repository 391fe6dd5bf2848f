"""The time limit on one rendering of a template that can loop."""

from contextvars import ContextVar
from time import thread_time

from promptjury.common import limits
from promptjury.templating.template import TemplateOverrun

_deadline: ContextVar[float] = ContextVar("deadline")


def start_clock() -> None:
    """Only CPU time counts, so a busy machine does not stop a template."""
    _deadline.set(thread_time() + limits.TEMPLATE_SECONDS)


def check_clock() -> None:
    if thread_time() > _deadline.get():
        message = f"the template takes more than {limits.TEMPLATE_SECONDS:g} s to render"
        raise TemplateOverrun(message, "Simplify its loops.")
