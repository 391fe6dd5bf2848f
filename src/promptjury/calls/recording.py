"""Recordings: one JSON line a call, in a stable order, to be committed and replayed with no key and no network."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from promptjury.common.disk import write_atomically
from promptjury.common.problems import Source
from promptjury.common.values import digest, quote, shared_start
from promptjury.model.messages import Reply, Request
from promptjury.model.run import SCHEMA_VERSION, Run
from promptjury.providers.errors import CallError
from promptjury.storage.formats import read_file, read_stored

Side = Literal["head", "base"]
Stage = Literal["screen", "confirmation"]


class CallId(Struct, frozen=True, order=True):
    """Why a call is made."""

    suite: str
    model: str
    """The run's, whatever model this call goes to."""
    case: str
    side: Side = "head"
    stage: Stage = "screen"
    sample: int = 0
    role: str = "candidate"
    """Or a judge's name."""

    @property
    def of_case(self) -> tuple[str, str, str]:
        return self.suite, self.model, self.case


class RecordedCall(Struct, frozen=True, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    call: CallId
    provider: str
    request: Request
    reply: Reply


def read_entries(data: bytes, file: str) -> Iterator[RecordedCall]:
    for number, line in enumerate(data.splitlines(), start=1):
        if line.strip():
            yield read_stored(line, RecordedCall, "recording", Source(file, number))


def _key(call: CallId, provider: str, request: Request) -> tuple[str, int, str]:
    return call.stage + (call.side if call.stage == "confirmation" else ""), call.sample, digest([provider, request])


class Replay:
    """A reply is found by its request, so a renamed suite or case still replays."""

    def __init__(self, entries: Iterable[RecordedCall]) -> None:
        self._by_request: dict[tuple[str, int, str], dict[CallId, Reply]] = {}
        self._by_case: dict[tuple[str, str, str], list[RecordedCall]] = {}
        self.compared: set[str] = set()
        """The suites that were recorded with a baseline."""
        for entry in entries:
            if entry.call.side == "base":
                self.compared.add(entry.call.suite)
            self._by_request.setdefault(_key(entry.call, entry.provider, entry.request), {})[entry.call] = entry.reply
            self._by_case.setdefault((entry.call.suite, entry.call.case, entry.call.role), []).append(entry)

    def find(self, call: CallId, provider: str, request: Request) -> Reply | None:
        replies = self._by_request.get(_key(call, provider, request), {})
        return replies.get(call) or next(iter(replies.values()), None)

    def miss(self, call: CallId, provider: str, request: Request) -> CallError:
        recorded = self._by_case.get((call.suite, call.case, call.role), [])
        nearest = min(
            recorded, key=lambda entry: (entry.call.side != call.side, entry.call.model != call.model), default=None
        )
        cause = (
            _difference(nearest, call, provider, request)
            if nearest
            else "it is new or edited, or its call failed when recording"
        )
        what = f"case `{call.case}`" if call.role == "candidate" else f"the {call.role} of case `{call.case}`"
        return CallError(f"the recording has no reply for {what}: {cause}. Record it again with --record")


def _difference(entry: RecordedCall, call: CallId, provider: str, request: Request) -> str:
    old = entry.request
    if (entry.provider, old.model) != (provider, request.model):
        return f"the model changed from {entry.provider}/{old.model} to {provider}/{request.model}"
    for before, after in zip(old.messages, request.messages, strict=False):
        if before.content != after.content:
            start = max(shared_start(before.content, after.content) - 25, 0)
            was, now = (quote(message.content[start:], 90) for message in (before, after))
            return f"the {after.role} message changed from {was} to {now}"
    changed = [
        name.replace("_", " ") for name in Request.__struct_fields__ if getattr(old, name) != getattr(request, name)
    ]
    return f"its {' and '.join(changed)} changed" if changed else f"sample {call.sample + 1} was not recorded"


class Recorder:
    """Adds to the file: an old entry goes only when its case was run again without error, or no longer exists."""

    def __init__(self, path: Path) -> None:
        self._path = path
        old = read_entries(read_file(path, "recording"), str(path)) if path.exists() else ()
        self._old = {(entry.call, digest(entry.request)): msgspec.json.encode(entry) for entry in old}
        self._new: dict[tuple[CallId, str], bytes] = {}

    def add(self, call: CallId, provider: str, request: Request, reply: Reply) -> None:
        entry = RecordedCall(call=call, provider=provider, request=request, reply=replace(reply, retries=0))
        self._new[call, digest(request)] = msgspec.json.encode(entry)

    def save(self, runs: Iterable[Run]) -> None:
        asked = {call.of_case for call, _ in self._new}
        stale: set[tuple[str, str, str]] = set()
        for run in runs:
            statuses = {(run.suite, run.model, result.id): result.status for result in run.results}
            stale |= {case for case, status in statuses.items() if case in asked and status != "errored"}
            if not (run.filtered or run.shard or run.stopped):
                recorded = {call.of_case for call, _ in self._old}
                stale |= {case for case in recorded - statuses.keys() if case[:2] == (run.suite, run.model)}
        kept = {key: line for key, line in self._old.items() if key[0].of_case not in stale}
        write_atomically(self._path, (line + b"\n" for _, line in sorted((kept | self._new).items())))
