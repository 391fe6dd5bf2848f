"""What every application has in common, however it is called."""

import asyncio
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Self

import msgspec

from promptjury.common.problems import Problem
from promptjury.common.secrets import register_environment
from promptjury.common.settings import JsonObject
from promptjury.common.values import digest
from promptjury.model.messages import Document, Message, Request
from promptjury.providers.applications.answers import AnswerReader
from promptjury.providers.applications.child import Child
from promptjury.providers.applications.codebase import Codebase
from promptjury.providers.applications.missing import missing_command
from promptjury.providers.applications.workdir import Workdir
from promptjury.providers.config import ProviderConfig
from promptjury.providers.documents import document_base64, document_text, is_text
from promptjury.providers.faults import Cause, Fault
from promptjury.providers.provider import Provider

SETUP_SECONDS = 1800.0

_WILDCARDS = set("*?[")
_KEYS_THAT_SHAPE_ANSWERS = {
    *("function", "command", "persistent", "python", "cwd", "setup", "start"),
    *("stream", "output_path", "metadata_path"),
}


class Application(Provider):
    is_application = True

    def __init__(self, name: str, config: ProviderConfig, root: Path, codebase: Codebase | None = None) -> None:
        super().__init__(name, config, root)
        register_environment()
        self._codebase = codebase or Codebase.at(root)
        self._workdir = Workdir(self._codebase, config.cwd, config.python)
        self._answers = AnswerReader(config)

    def running_in(self, codebase: Codebase) -> Self:
        """The same application, on the code of one side of a comparison."""
        return type(self)(self.name, self.config, codebase.root, codebase)

    @cached_property
    def endpoint(self) -> str:
        # Reading every source file takes time, and only a cache needs the endpoint to follow the code.
        version = self.code_version if self.cacheable else None
        return f"{self.config.type} {digest([self._settings(), version], 16)}"

    @cached_property
    def code_version(self) -> str | None:
        if not self.config.runs_code:
            return None
        return digest([self._codebase.version(self.config.sources), self._settings()], 12)

    def missing_setup(self) -> Problem | None:
        if not self._workdir.folder.is_dir():
            hint = "Give `cwd` as a path from the project's root."
            return Problem(f"the provider `{self.name}` runs in {self.config.cwd}, which does not exist", hint)
        missing_source = self._missing_source()
        if missing_source:
            return missing_source
        if self.config.setup:
            return self._missing_command(self.config.setup)  # It may well create everything else.
        if not self._workdir.find_python():
            hint = "Create its virtual environment, or correct the path."
            return Problem(f"the provider `{self.name}` needs {self.config.python}, which is not found", hint)
        return self._missing_code()

    async def aclose(self) -> None:
        setup = self._codebase.setups.pop(self._setup_key, None)
        if setup:
            setup.cancel()
            await asyncio.gather(setup, return_exceptions=True)
        await super().aclose()

    def _missing_source(self) -> Problem | None:
        """A misspelt path in `sources` would hide every change to the files that it was meant to name."""
        for pattern in self.config.sources:
            plain_steps = takewhile(lambda step: not _WILDCARDS.intersection(step), pattern.split("/"))
            if not self._codebase.work_root.joinpath(*plain_steps).exists():
                message = f"the `sources` of the provider `{self.name}` list {pattern}, which does not exist"
                return Problem(message, "Give each path from the project's root.")
        return None

    def _missing_code(self) -> Problem | None:
        """What can be seen to be missing from the application without running any of it."""
        return None

    def _missing_command(self, command: Sequence[str]) -> Problem | None:
        return missing_command(f"the provider `{self.name}`", command, self._workdir)

    def _settings(self) -> JsonObject:
        return self.config.model_dump(mode="json", include=_KEYS_THAT_SHAPE_ANSWERS, exclude_defaults=True)

    @property
    def _setup_key(self) -> tuple[str, ...]:
        return (str(self._workdir.folder), self.config.python or "", *(self.config.setup or ()))

    async def _prepare(self) -> None:
        if self.config.setup:
            setups = self._codebase.setups
            if self._setup_key not in setups:
                setups[self._setup_key] = asyncio.create_task(_run_setup(self.config.setup, self._workdir))
            await asyncio.shield(setups[self._setup_key])
        await super()._prepare()

    def _input(self, request: Request) -> JsonObject:
        """The one JSON object that an application is given."""
        prompt = request.variables.get("prompt") if request.prompt is None else request.prompt
        return request.variables | {
            "variables": request.variables,
            "prompt": prompt,
            "messages": [_message_as_json(message) for message in request.messages],
            "documents": [self._document_as_json(document) for document in documents_of(request)],
        }

    def _document_as_json(self, document: Document) -> JsonObject:
        root = self._codebase.work_root
        description = {"name": document.name, "path": document.path, "media_type": document.media_type}
        if is_text(document):
            return description | {"text": document_text(root, document)}
        return description | {"base64": document_base64(root, document)}


def documents_of(request: Request) -> list[Document]:
    documents = list(request.documents)
    for message in request.messages:
        documents += message.documents
    return list(dict.fromkeys(documents))


def _message_as_json(message: Message) -> JsonObject:
    fields: JsonObject = msgspec.to_builtins(message)
    fields.pop("documents", None)
    fields.pop("opaque", None)
    return fields


async def _run_setup(command: Sequence[str], workdir: Workdir) -> None:
    child = await Child.start(command, workdir)
    try:
        child.close_input()
        status = await asyncio.wait_for(child.wait(), SETUP_SECONDS)
    except TimeoutError:
        raise Fault(Cause.FATAL, child.with_log(f"`setup` did not finish in {SETUP_SECONDS:g} s")) from None
    finally:
        await child.stop()
    if status != 0:
        raise Fault(Cause.FATAL, f"`setup` {child.describe_exit()}")
