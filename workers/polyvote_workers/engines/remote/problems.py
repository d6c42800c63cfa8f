"""What went wrong with a call, and whether and when to make it again."""

import math
import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

import httpx
import msgspec

from polyvote_schemas.messages import Failure

# LibreTranslate sends no Retry-After, but names its limit: "Slowdown: 20 per 1 minute".
_LIMIT = re.compile(r"\d+ per (\d{1,6}) (second|minute|hour|day)")
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_LONGEST_PAUSE = 86400.0
_TOO_LONG = {"context_length_exceeded", "exceed_context_size_error"}


class Problem(NamedTuple):
    """A failure that is `retryable` is the service's fault, and any other is the text's."""

    failure: Failure
    # The same call may succeed in a moment, and this one is unlikely to have been charged.
    is_passing: bool = False
    pause_seconds: float = 0.0


def unavailable(message: str, *, is_passing: bool = False) -> Problem:
    return Problem(Failure("unavailable", message, retryable=True), is_passing)


def bad_answer(why: str) -> Failure:
    return Failure("bad_answer", f"the service's answer {why}", retryable=True)


def problem_of(status: int, headers: httpx.Headers, body: bytes, key: str | None) -> Problem:
    words, codes = _explanation(body)
    said = f"the service answered {status}"
    if status in (401, 403) or words.endswith("to get an API key"):
        # Its own words may quote a part of the key.
        return Problem(Failure("unauthorized", f"{said}: check the API key", retryable=True))
    if 300 <= status < 400:
        return unavailable(f"{said}: redirects are not followed, so put the new address in `url`")
    if words:
        said += f": {words.replace(key, '[key]') if key else words}"
    if status == 402 or "insufficient_quota" in codes:
        return Problem(Failure("quota_exceeded", said, retryable=True))
    if status == 429:
        return Problem(Failure("rate_limited", said, retryable=True), True, _pause(headers, words))
    if status == 413 or codes & _TOO_LONG or "maximum context length" in words:
        return Problem(Failure("too_long", said))
    if "content_filter" in codes:
        return Problem(Failure("refused", said))
    if status in (400, 422) or (status == 500 and words.startswith("Cannot translate text")):
        return Problem(Failure("rejected", said))
    is_passing = status in (408, 409) or status >= 500
    return Problem(Failure("unavailable", said, retryable=True), is_passing, _pause(headers, ""))


def _explanation(body: bytes) -> tuple[str, set[str]]:
    """An error's words and codes.

    `error` is text from LibreTranslate, an object from OpenAI, and absent from older vLLM.
    """
    try:
        document = msgspec.json.decode(body, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return "", set()
    error = document.get("error", document)
    fields = error if isinstance(error, dict) else {"message": error}
    words = fields.get("message") or fields.get("detail")
    codes = {str(fields.get(name)) for name in ("code", "type")}
    return " ".join(words.split()) if isinstance(words, str) else "", codes


def _pause(headers: httpx.Headers, words: str) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if not math.isnan(seconds := _number_or_date(headers.get(name, "")) * unit):
            return min(max(seconds, 0.0), _LONGEST_PAUSE)
    limit = _LIMIT.search(words)
    return min(int(limit[1]) * _SECONDS[limit[2]], _LONGEST_PAUSE) if limit else 0.0


def _number_or_date(written: str) -> float:
    try:
        date = parsedate_tz(written)
        return mktime_tz(date) - time.time() if date else float(written)
    except (ValueError, OverflowError):
        return math.nan
