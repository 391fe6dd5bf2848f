"""From each older stored format to the next. They work on plain JSON, so later changes to the records leave them be."""

from typing import Any


def snapshot_from_version_1(snapshot: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had one record for every kind of baseline, and stored replies rather than transcripts."""
    return snapshot | {"schema_version": 2, "baseline": _baseline_from_version_1(snapshot.get("baseline"))}


def _baseline_from_version_1(old: Any) -> dict[str, Any] | None:
    if not isinstance(old, dict):
        return None
    if old.get("prompt"):
        return {"type": "variant", "prompt": old["prompt"], "model": old.get("model"), "commit": old.get("commit")}
    if isinstance(old.get("stored"), dict):
        transcripts = {case: list(map(_as_transcript, replies)) for case, replies in old["stored"].items()}
        return {"type": "stored", "transcripts": transcripts}
    return {"type": "none", "reason": old.get("skipped")}


def _as_transcript(reply: Any) -> dict[str, Any] | None:
    if reply is None:
        return None
    return {"opening": [], "turns": [{"reply": reply}]}
