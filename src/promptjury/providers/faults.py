"""Why one attempt at a call failed. The cause decides whether the call is tried again."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import Any

from promptjury.common.values import MISSING, as_text, dig


class Cause(Enum):
    REJECTED = auto()
    """This request can never succeed, but others may."""
    TRANSIENT = auto()
    BOTCHED = auto()
    """The model did work, which may be charged for, but gave no usable reply."""
    THROTTLED = auto()
    TIMEOUT = auto()
    UNREACHABLE = auto()
    DENIED = auto()
    UNKNOWN_MODEL = auto()
    FATAL = auto()
    """No request can succeed, as when the quota is spent or an application cannot start."""


class Fault(Exception):
    """A failed attempt. Its text may quote the server at any length, and may hold keys."""

    def __init__(
        self,
        cause: Cause,
        message: str,
        retry_after: float | None = None,
        status: int = 0,
        *,
        remedy: str = "",
        body: Any = None,
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after = retry_after
        self.status = status
        self.remedy = remedy
        self.body = body
        """What the server answered, as parsed JSON or as text."""


# The services share no way to say what went wrong. These are their own error codes, and for the services that have
# no code, their documented sentences.
_QUOTA_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_not_active|billing_hard_limit|_spend_limit_(exceeded|reached)"
    r"|credit balance is too low|reached your specified .{,20}usage limits|\"quotaId\": \"[^\"]*PerDay"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|API key not valid|Incorrect API key")
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|model_decommissioned|invalid_model|invalid model|model not exist|not a valid model"
    r"|model identifier is invalid|on-demand throughput isn.t supported",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|moderation|flagged", re.IGNORECASE)
_OVER_THE_TOKEN_RATE = "Request too large"

_MESSAGE_PATHS = ("error.message", "0.error.message", "message", "Message", "detail", "error_description", "error")


def http_fault(status: int, headers: Mapping[str, str], body: Any) -> Fault:
    """What an error reply means. Its body is parsed JSON or text."""
    if 300 <= status < 400:
        target = headers.get("location", "another address").partition("?")[0]
        message = f"HTTP {status}: a redirect to {target}, which is not followed"
        return Fault(Cause.DENIED, message, status=status, remedy="give the final URL")
    text = as_text(body)
    retry_after = _retry_after(headers, text)
    cause = _cause(status, text, retry_after)
    if cause is Cause.TRANSIENT and headers.get("x-should-retry") == "false":
        cause = Cause.REJECTED
    message = f"HTTP {status}: {explanation(body)}".removesuffix(": ")
    return Fault(cause, message, retry_after, status, body=body)


def _cause(status: int, body: str, retry_after: float | None) -> Cause:
    if status >= 500:
        return Cause.REJECTED if status in (501, 505) else Cause.TRANSIENT
    if _QUOTA_SPENT.search(body) or (status == 402 and retry_after is None):
        return Cause.FATAL
    if status in (402, 429):
        return Cause.REJECTED if _OVER_THE_TOKEN_RATE in body else Cause.THROTTLED
    if status in (408, 409, 425):
        return Cause.TRANSIENT
    if status == 424:  # Bedrock's answer when the model itself failed
        return Cause.BOTCHED
    if status == 404 or _UNKNOWN_MODEL.search(body):
        return Cause.UNKNOWN_MODEL
    if status in (401, 407) or _BAD_KEY.search(body):
        return Cause.DENIED
    if status == 403 and not _FILTERED.search(body):
        return Cause.DENIED
    return Cause.REJECTED


def is_html(text: str) -> bool:
    return text[:200].lstrip().lower().startswith(("<!doctype html", "<html"))


def explanation(body: Any) -> str:
    """The part of an error's body that is meant for people."""
    if isinstance(body, str) and is_html(body):
        title = re.search(r"<(?:title|h1)>([^<]+)", body[:10_000], re.IGNORECASE)
        return f"an HTML page ({title[1].strip()})" if title else "an HTML page"
    for path in _MESSAGE_PATHS:
        message = dig(body, path)
        if message and message is not MISSING:
            return as_text(message).strip()
    return as_text(body).strip()


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks us to wait, in whichever form it says so."""
    candidates = []
    if "retry-after-ms" in headers:
        candidates.append(_seconds(headers["retry-after-ms"]) / 1000)
    if "retry-after" in headers:
        candidates.append(_seconds(headers["retry-after"]))
    candidates += map(_seconds, re.findall(r'"retryDelay": "([\d.]+)s"', body))
    return next((seconds for seconds in candidates if 0 <= seconds < math.inf), None)


def _seconds(value: str) -> float:
    """A number of seconds, or the seconds until a date. It is NaN for anything else."""
    with suppress(ValueError):
        return float(value)
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        date = parsedate_tz(value)
        if date:
            return mktime_tz(date) - time.time()
    return math.nan
