"""Check a caller's request, and encode it as the record that an agent would read."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_schemas.messages import Request
from polyvote_streams.tasks.intake import UnreadableError, read_entry, read_task


class Submission(NamedTuple):
    """A request that an agent can read, with the key and value of its record."""

    task: str
    request: Request
    key: bytes
    value: bytes


def submission_of(task: str, request: Request) -> Submission:
    """Raise for a request that an agent would reject."""
    if not isinstance(task, str) or not isinstance(request, Request):
        raise UsageError("expected a task id, which is a string, and a polyvote.Request")
    if isinstance(request.text, str) and len(request.text) > limits.TEXT_BYTES:
        # Still too long, so it is refused in its place in the order, but small enough to send.
        request = replace(request, text=request.text[: limits.TEXT_BYTES + 1])
    try:
        key, value = task.encode(), msgspec.json.encode(request)
        read_task(key)
        read_entry(value, offset=0, now=0)
    except (UnreadableError, TypeError, UnicodeEncodeError, RecursionError) as error:
        raise UsageError(f"bad request: {error}") from error
    if len(value) > limits.RECORD_BYTES:
        raise UsageError(f"bad request: it is over {limits.RECORD_BYTES} bytes as JSON")
    return Submission(task, request, key, value)
