"""Recordings: one JSON line for each call, in a stable order, to be committed and replayed with no key."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from promptjury.calls.call_id import CANDIDATE, CallId, Stage
from promptjury.calls.fingerprint import fingerprint
from promptjury.common.disk import write_atomically
from promptjury.common.problems import Source
from promptjury.common.secrets import hide_secrets_in_bytes
from promptjury.common.values import quote, shared_start
from promptjury.model.messages import Reply, Request
from promptjury.model.run import Run
from promptjury.providers import Provider
from promptjury.providers.errors import CallError
from promptjury.storage.formats import read_file, read_stored

RECORDING_VERSION = 1


class RecordedCall(Struct, frozen=True, kw_only=True):
    schema_version: int = RECORDING_VERSION
    call: CallId
    provider: str
    request: Request
    reply: Reply
    code: str | UnsetType = UNSET
    """For an application that promptjury runs, a digest of the code that gave the reply."""


class NotRecorded(CallError):
    """The recording has no reply for this call."""


def parse_recording(data: bytes, file: str) -> list[RecordedCall]:
    calls = []
    for number, line in enumerate(data.splitlines(), start=1):
        if line.strip():
            calls.append(read_stored(line, RecordedCall, "recording", Source(file, number), RECORDING_VERSION))
    return calls


def read_recording(path: Path) -> list[RecordedCall]:
    return parse_recording(read_file(path, "recording"), str(path))


class Replay:
    """Finds a reply by its request, so that a renamed suite or case still replays.

    `base_calls` come from the base revision's copy of the recording. They answer for the base's first samples, which a
    recording lacks if it was made without a baseline.
    """

    def __init__(self, calls: Sequence[RecordedCall], base_calls: Sequence[RecordedCall] = ()) -> None:
        self._replies = _index(calls)
        self._base_replies = _index(base_calls)
        self._compared_suites = {recorded.call.suite for recorded in calls if recorded.call.side == "base"}
        self._stages = {(recorded.call.suite, recorded.call.stage) for recorded in calls}
        self._calls = calls
        self._by_case: dict[tuple[str, str, str], list[RecordedCall]] = {}
        for recorded in calls:
            call = recorded.call
            self._by_case.setdefault((call.suite, call.case, call.role), []).append(recorded)

    def is_the_bases_own(self, provider: Provider) -> bool:
        """Whether the base revision's recording has all of this provider's replies, so that none is newer."""
        for key, matches in self._replies.items():
            for call, recorded in matches.items():
                if recorded.provider == provider.name and self._base_replies.get(key, {}).get(call) != recorded:
                    return False
        return True

    def has_comparison(self, suite: str) -> bool:
        """Whether the suite was recorded with a baseline."""
        return suite in self._compared_suites

    def has_stage(self, suite: str, stage: Stage) -> bool:
        return (suite, stage) in self._stages

    def answers_for_any_code(self, provider: Provider, suite: str) -> bool:
        """The first release did not record which code an application's reply came from."""
        if not provider.config.runs_code:
            return False
        providers_calls = [recorded for recorded in self._calls if recorded.provider == provider.name]
        suites_calls = [recorded for recorded in providers_calls if recorded.call.suite == suite]
        # A suite that was renamed is answered by the calls of its old name.
        return any(recorded.code is UNSET for recorded in suites_calls or providers_calls)

    def answer(self, call: CallId, provider: Provider, request: Request) -> Reply:
        """Raises NotRecorded."""
        key = _key(call, provider.name, request)
        matches = _from_this_code(self._replies.get(key, {}), provider)
        if call.side == "base" and call.stage == "screen":
            # The same request may have gone to another deployment, so the head's reply is the last resort.
            is_the_heads = call.role == CANDIDATE and all(other.side != "base" for other in matches)
            if is_the_heads or not matches:
                matches = _from_this_code(self._base_replies.get(key, {}), provider) or matches
        if not matches and key in self._replies:
            raise NotRecorded(
                f"the recording was made from other code than `{provider.name}` now has. Record it again with "
                "--record. If the files that changed are not part of the application, list its own under `sources`"
            )
        if not matches:
            raise NotRecorded(self._explain_miss(call, provider.name, request))
        recorded = matches.get(call) or next(iter(matches.values()))
        return recorded.reply

    def _explain_miss(self, call: CallId, provider: str, request: Request) -> str:
        def distance(recorded: RecordedCall) -> tuple[bool, bool, int]:
            other = recorded.call
            return other.side != call.side, other.model != call.model, abs(other.step - call.step)

        candidates = self._by_case.get((call.suite, call.case, call.role))
        cause = "it is new or edited, or its call failed when recording"
        if candidates:
            cause = _difference(min(candidates, key=distance), call, provider, request)
        subject = f"case `{call.case}`"
        if call.role != CANDIDATE:
            subject = f"the {call.role} of {subject}"
        return f"the recording has no reply for {subject}: {cause}. Record it again with --record"


def _key(call: CallId, provider: str, request: Request) -> str:
    """A first sample answers for either side. A further sample is evidence for its own side alone."""
    side = None if call.stage == "screen" else call.side
    return fingerprint(request, provider, call.stage, side, call.sample)


def _from_this_code(matches: dict[CallId, RecordedCall], provider: Provider) -> dict[CallId, RecordedCall]:
    return {call: each for call, each in matches.items() if each.code is UNSET or each.code == provider.code_version}


def _index(calls: Iterable[RecordedCall]) -> dict[str, dict[CallId, RecordedCall]]:
    index: dict[str, dict[CallId, RecordedCall]] = {}
    for recorded in calls:
        key = _key(recorded.call, recorded.provider, recorded.request)
        index.setdefault(key, {})[recorded.call] = recorded
    return index


def _difference(recorded: RecordedCall, call: CallId, provider: str, request: Request) -> str:
    old = recorded.request
    if (recorded.provider, old.model) != (provider, request.model):
        return f"the model changed from {recorded.provider}/{old.model} to {provider}/{request.model}"
    for before, after in zip(old.messages, request.messages, strict=False):
        if before.content != after.content:
            start = max(shared_start(before.content, after.content) - 25, 0)
            was = quote(before.content[start:], 90)
            now = quote(after.content[start:], 90)
            return f"the {after.role} message changed from {was} to {now}"
    changed = [name for name in Request.__struct_fields__ if getattr(old, name) != getattr(request, name)]
    if changed:
        return f"its {' and '.join(changed).replace('_', ' ')} changed"
    if fingerprint(old) != fingerprint(request):
        return "the order of the keys in its schema or tools changed"
    return f"sample {call.sample + 1} was not recorded"


class Recorder:
    """Adds to the file. An old line goes only when its case was run again without an error, or no longer exists."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._old_lines: dict[tuple[CallId, str], bytes] = {}
        self._new_lines: dict[tuple[CallId, str], bytes] = {}
        if path.exists():
            for recorded in read_recording(path):
                self._old_lines[recorded.call, fingerprint(recorded.request)] = msgspec.json.encode(recorded)

    def add(self, call: CallId, provider: Provider, request: Request, reply: Reply) -> None:
        recorded = RecordedCall(call=call, provider=provider.name, request=request, reply=replace(reply, retries=0))
        recorded = replace(recorded, code=provider.code_version or UNSET)
        self._new_lines[call, fingerprint(request)] = hide_secrets_in_bytes(msgspec.json.encode(recorded))

    def save(self, runs: Iterable[Run]) -> None:
        outdated = self._outdated_cases(runs)
        lines = {key: line for key, line in self._old_lines.items() if key[0].case_key not in outdated}
        lines.update(self._new_lines)
        write_atomically(self._path, (lines[key] + b"\n" for key in sorted(lines)))

    def _outdated_cases(self, runs: Iterable[Run]) -> set[tuple[str, str, str]]:
        recorded_before = {call.case_key for call, _ in self._old_lines}
        recorded_now = {call.case_key for call, _ in self._new_lines}
        outdated = set()
        for run in runs:
            existing = set()
            for result in run.results:
                case_key = run.suite, run.model, result.id
                existing.add(case_key)
                if case_key in recorded_now and result.status != "errored":
                    outdated.add(case_key)
            ran_every_case = not (run.filtered or run.shard or run.stopped)
            if ran_every_case:
                outdated.update(key for key in recorded_before - existing if key[:2] == (run.suite, run.model))
        return outdated
