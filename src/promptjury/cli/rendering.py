"""`promptjury render`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from promptjury.cli.app import ListFormat, app

if TYPE_CHECKING:
    from promptjury.runner.preview import RenderedRequest


@app.command()
def render(
    target: Annotated[str, Argument(metavar="SUITE|REF", help="A suite, or a version's ref.")],
    case: Annotated[list[str] | None, Option(metavar="ID", help="Show only this case; repeat it for several.")] = None,
    model: Annotated[str | None, Option(metavar="PROVIDER/MODEL", help="Use this model instead.")] = None,
    format: ListFormat = "console",
) -> None:
    """Print what would be sent for each case, and send nothing."""
    from promptjury import api
    from promptjury.cli import output

    requests = api.render_requests(target, case=case, model=model)
    if format == "json":
        output.write_json(requests)
    elif requests:
        output.say("\n\n".join("\n".join(_lines(request)) for request in requests))
    else:
        output.say("This suite grades stored outputs, so it sends no prompt.")


def _lines(rendered: "RenderedRequest") -> Iterator[str]:
    import msgspec

    fields = msgspec.to_builtins(rendered.request)
    recipient = "/".join(filter(None, [rendered.provider, fields.pop("model")]))
    yield f"=== {rendered.suite}, case {rendered.case}, to the {rendered.role} {recipient}"
    for message in fields.pop("messages"):
        yield f"--- {message.pop('role')}"
        yield message.pop("content")
        for name, value in message.items():
            yield f"({name}: {json.dumps(value, ensure_ascii=False)})"
    for name, value in fields.items():
        yield f"--- {name}"
        yield json.dumps(value, ensure_ascii=False, indent=2)
