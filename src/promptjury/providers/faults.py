"""Why an attempt failed, and what that says about trying again."""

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
    """This request will never do; others may."""
    TRANSIENT = auto()
    BOTCHED = auto()
    """Work was done, and perhaps paid for, but came to nothing."""
    THROTTLED = auto()
    TIMEOUT = auto()
    UNREACHABLE = auto()
    DENIED = auto()
    UNKNOWN_MODEL = auto()
    FATAL = auto()
    """No request will do: the quota is spent, or the application cannot start."""


class Fault(Exception):
    """A failed attempt. Its text may quote the other side at any length, keys and all."""

    def __init__(self, cause: Cause, message: str, retry_after: float | None = None, status: int = 0) -> None:
        super().__init__(message)
        self.cause, self.retry_after, self.status = cause, retry_after, status


_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_not_active|billing_hard_limit|_spend_limit_(exceeded|reached)"
    r"|credit balance is too low|reached your specified .{,20}usage limits|\"quotaId\": \"[^\"]*PerDay"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|API key not valid|Incorrect API key")
_NO_MODEL = re.compile(
    r"model_not_found|model_decommissioned|invalid_model|invalid model|model not exist|not a valid model"
    r"|model identifier is invalid",
    re.I,
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|moderation|flagged", re.I)


def http_fault(status: int, headers: Mapping[str, str], body: Any) -> Fault:
    """The meaning of an error reply, whose body is parsed JSON or text."""
    whole = as_text(body)
    wait = _retry_after(headers, whole)
    words = explanation(body)
    if 300 <= status < 400:
        words = f"a redirect to {headers.get('location', 'elsewhere').partition('?')[0]}, which is not followed"
    cause = _cause(status, whole, wait)
    if cause is Cause.TRANSIENT and headers.get("x-should-retry") == "false":
        cause = Cause.REJECTED
    return Fault(cause, f"HTTP {status}: {words}".removesuffix(": "), wait, status)


def _cause(status: int, body: str, wait: float | None) -> Cause:
    if status >= 500:
        return Cause.REJECTED if status in (501, 505) else Cause.TRANSIENT
    if _SPENT.search(body) or (status == 402 and wait is None):
        return Cause.FATAL
    if status in (402, 429):
        return Cause.REJECTED if "Request too large" in body else Cause.THROTTLED
    if status in (408, 409, 425):
        return Cause.TRANSIENT
    if status == 404 or _NO_MODEL.search(body):
        return Cause.UNKNOWN_MODEL
    if status < 400 or status in (401, 407) or _BAD_KEY.search(body) or (status == 403 and not _FILTERED.search(body)):
        return Cause.DENIED
    return Cause.REJECTED


def is_html(text: str) -> bool:
    return text[:200].lstrip().lower().startswith(("<!doctype html", "<html"))


def explanation(body: Any) -> str:
    """The words of an error body."""
    if isinstance(body, str) and is_html(body):
        title = re.search(r"<(?:title|h1)>([^<]+)", body[:10_000], re.I)
        return f"an HTML page ({title[1].strip()})" if title else "an HTML page"
    found = (dig(body, path) for path in ("error.message", "0.error.message", "message", "detail", "error"))
    return as_text(next((words for words in found if words and words is not MISSING), body)).strip()


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """The seconds that the server asks us to wait, in whichever form it says so."""
    in_body = re.search(r'"retryDelay": "([\d.]+)s"', body)
    for value, unit in (
        (headers.get("retry-after-ms"), 0.001),
        (headers.get("retry-after"), 1),
        (in_body and in_body[1], 1),
    ):
        if value and math.isfinite(seconds := _seconds(value) * unit) and seconds >= 0:
            return seconds
    return None


def _seconds(value: str) -> float:
    with suppress(ValueError):
        return float(value)
    from email.utils import mktime_tz, parsedate_tz

    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return mktime_tz(date) - time.time()
    return math.nan
