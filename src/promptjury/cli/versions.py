"""`promptjury version ...` and `promptjury eval ...`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from promptjury.cli import inspecting, running, setup
from promptjury.cli.app import ListFormat, Ref, app, group

if TYPE_CHECKING:
    from promptjury.project.versions import Version

version_app = group("Draft, publish and list versions of prompts and datasets.")
eval_app = group("Edit, check and run a version's eval.")
app.add_typer(version_app, name="version")
app.add_typer(eval_app, name="eval")

Dataset = Annotated[
    bool,
    Option("--dataset", help="The ref names a dataset; needed only for a new one, or if a prompt shares its name."),
]


def _prompt_version(ref: str) -> "Version":
    from promptjury.api.loading import open_project
    from promptjury.project.versions import resolve

    return resolve(open_project(), "prompts", ref)


@version_app.command()
def draft(ref: Ref, dataset: Dataset = False) -> None:
    """Start a draft: from the version named, from the newest, or empty for a new name."""
    from promptjury.api.loading import open_project
    from promptjury.authoring import drafts
    from promptjury.cli import output

    project = open_project()
    version = drafts.draft(project, drafts.kind_of(project, ref, dataset=dataset), ref)
    output.say(f"Drafted {version.ref} in {version.path()}")


@version_app.command()
def publish(
    ref: Ref, number: Annotated[str, Argument(metavar="SEMVER", help="Such as 1.2.0.")], dataset: Dataset = False
) -> None:
    """Give a draft its number, and freeze it in promptjury.lock."""
    from promptjury.api.loading import open_project
    from promptjury.authoring import drafts, publishing
    from promptjury.cli import output

    project = open_project()
    version, notes = publishing.publish(project, drafts.kind_of(project, ref, dataset=dataset), ref, number)
    output.write_diagnostics(notes, "console", sys.stderr)
    output.say(f"Published {version.ref}; its eval cannot run as it is" if notes else f"Published {version.ref}")


@version_app.command("list")
def list_versions(
    ref: Annotated[str | None, Argument(metavar="REF", help="@workspace/name; by default, all.")] = None,
    format: ListFormat = "console",
) -> None:
    """List versions, oldest first."""
    from promptjury.api.loading import open_project
    from promptjury.authoring.drafts import catalog
    from promptjury.cli import output

    found = catalog(open_project(), ref)
    if format == "json":
        output.write_json(found)
    elif found:
        output.write_table([(each.ref, each.kind, each.state, "eval" if each.has_eval else "") for each in found])
    else:
        output.say("There is no version yet.")


@version_app.command()
def dump(
    ref: Ref,
    to: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    force: Annotated[bool, Option("--force", help="Overwrite files that differ.")] = False,
    dataset: Dataset = False,
) -> None:
    """Write a complete working copy of a version."""
    from promptjury.api.loading import open_project
    from promptjury.authoring import drafts
    from promptjury.cli import output
    from promptjury.project.versions import resolve

    project = open_project()
    version = resolve(project, drafts.kind_of(project, ref, dataset=dataset), ref)
    for path in drafts.dump(version, to, overwrite=force):
        output.say(f"wrote {path}")


@version_app.command()
def set_model_config(
    ref: Ref,
    provider: Annotated[str, Option(metavar="NAME", help="A built-in provider, or an entry of promptjury.yaml.")],
    model: Annotated[str | None, Option(metavar="NAME", help="By default, the entry's own.")] = None,
    parameters: Annotated[
        str | None,
        Option(metavar="JSON", help="""What to send with each call, as in '{"max_tokens": 200}'; else it is kept."""),
    ] = None,
) -> None:
    """Set a draft's provider, model and parameters."""
    from promptjury.authoring import drafts
    from promptjury.cli import output

    version = _prompt_version(ref)
    drafts.set_model_config(version, provider, model, parameters)
    output.say(f"Set the model of {version.ref}")


@eval_app.command()
def get(
    ref: Ref, file: Annotated[Path | None, Option(metavar="FILE", help="Write it here instead of printing it.")] = None
) -> None:
    """Print a version's eval, or a skeleton to start one from."""
    from promptjury.authoring.evals import eval_text
    from promptjury.cli import output
    from promptjury.common.disk import write_atomically

    text = eval_text(_prompt_version(ref))
    if not file:
        output.write([text])
        return
    if file.exists() and file.read_bytes() != text.encode():  # it may hold edits that were never pushed
        backup = file.with_name(f"{file.name}.bak")
        write_atomically(backup, [file.read_bytes()])
        output.tell(f"What was in {file} is now in {backup}")
    write_atomically(file, [text.encode()])


@eval_app.command()
def push(ref: Ref, file: Annotated[Path, Option(metavar="FILE", help="The definition.")]) -> None:
    """Validate a definition, and save it as a draft's eval. On an error nothing changes."""
    from promptjury.authoring import evals
    from promptjury.cli import output

    version = _prompt_version(ref)
    output.write_diagnostics(evals.push(version, file), "console", sys.stdout)
    output.say(f"Saved the eval of {version.ref}")


@eval_app.command()
def delete(ref: Ref) -> None:
    """Remove a draft's eval."""
    from promptjury.authoring import evals
    from promptjury.cli import output

    version = _prompt_version(ref)
    evals.delete(version)
    output.say(f"Deleted the eval of {version.ref}")


# These are the top-level commands under a second name. Only `run` differs, in the default of one flag.
eval_app.command()(setup.validate)
eval_app.command(
    help="Start a run and print its id. With --watch, wait for it and exit with its verdict.",
    context_settings={"default_map": {"watch": False}},
)(running.run)
eval_app.command()(inspecting.runs)
eval_app.command()(inspecting.show)
eval_app.command()(running.watch)
