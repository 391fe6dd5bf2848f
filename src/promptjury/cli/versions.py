"""`promptjury version ...` and `promptjury eval ...`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from promptjury.cli.app import ListFormat, Ref, app, group

if TYPE_CHECKING:
    from promptjury.project.project import Project
    from promptjury.project.versions import Kind, Version

app.add_typer(version_app := group("Draft, publish and list versions of prompts and datasets."), name="version")
app.add_typer(eval_app := group("Get, save and delete a version's eval. To use one: `validate`, `run`."), name="eval")

Dataset = Annotated[
    bool,
    Option("--dataset", help="The ref names a dataset; needed only for a new one, or if a prompt shares its name."),
]


def _project_and_kind(ref: str, dataset: bool) -> tuple["Project", "Kind"]:
    from promptjury.api.loading import open_project
    from promptjury.authoring.drafts import kind_of

    return (project := open_project()), kind_of(project, ref, dataset=dataset)


def _version(ref: str, dataset: bool | None = None) -> "Version":
    """A prompt's, unless `dataset` is given."""
    from promptjury.project.versions import resolve

    project, kind = _project_and_kind(ref, bool(dataset))
    return resolve(project, "prompts" if dataset is None else kind, ref)


@version_app.command()
def draft(ref: Ref, dataset: Dataset = False) -> None:
    """Start a draft: from the version named, from the newest, or empty for a new name."""
    from promptjury.authoring import drafts
    from promptjury.cli import output

    version = drafts.draft(*_project_and_kind(ref, dataset), ref)
    output.say(f"Drafted {version.ref} in {version.path()}")


@version_app.command()
def publish(
    ref: Ref, number: Annotated[str, Argument(metavar="SEMVER", help="Such as 1.2.0.")], dataset: Dataset = False
) -> None:
    """Give a draft its number, and freeze it in promptjury.lock."""
    from promptjury.authoring import drafts
    from promptjury.cli import output

    version, notes = drafts.publish(*_project_and_kind(ref, dataset), ref, number)
    output.write_diagnostics(notes, "console", sys.stderr)
    output.say(f"Published {version.ref}{'; its eval cannot run as it is' if notes else ''}")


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
        return output.write_json(found)
    rows = [(each["ref"], each["kind"], each["state"], "eval" if each["has_eval"] else "") for each in found]
    return output.write_table(rows) if rows else output.say("There is no version yet.")


@version_app.command()
def dump(
    ref: Ref,
    to: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    force: Annotated[bool, Option("--force", help="Overwrite files that differ.")] = False,
    dataset: Dataset = False,
) -> None:
    """Write a complete working copy of a version."""
    from promptjury.authoring import drafts
    from promptjury.cli import output

    output.say("\n".join(f"wrote {path}" for path in drafts.dump(_version(ref, dataset), to, overwrite=force)))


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

    drafts.set_model_config(version := _version(ref), provider, model, parameters)
    output.say(f"Set the model of {version.ref}")


@eval_app.command()
def get(
    ref: Ref, file: Annotated[Path | None, Option(metavar="FILE", help="Write it here instead of printing it.")] = None
) -> None:
    """Print a version's eval, or a skeleton to start one from."""
    from promptjury.authoring.evals import eval_text
    from promptjury.cli import output
    from promptjury.common.disk import write_atomically

    text = eval_text(_version(ref))
    if not file:
        return output.write([text])
    if file.exists() and (old := file.read_bytes()) != text.encode():  # it may hold edits that were never pushed
        write_atomically(kept := file.with_name(f"{file.name}.bak"), [old])
        output.tell(f"What was in {file} is now in {kept}")
    return write_atomically(file, [text.encode()])


@eval_app.command()
def push(ref: Ref, file: Annotated[Path, Option(metavar="FILE", help="The definition.")]) -> None:
    """Validate a definition, and save it as a draft's eval. On an error nothing changes."""
    from promptjury.authoring import evals
    from promptjury.cli import output

    output.write_diagnostics(evals.push(version := _version(ref), file), "console", sys.stdout)
    output.say(f"Saved the eval of {version.ref}")


@eval_app.command()
def delete(ref: Ref) -> None:
    """Remove a draft's eval."""
    from promptjury.authoring import evals
    from promptjury.cli import output

    evals.delete(version := _version(ref))
    output.say(f"Deleted the eval of {version.ref}")
