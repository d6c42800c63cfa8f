"""One call of a runner: check and start its requests, wait, and give their results in order.

The caller only waits, in its thread or in its event loop. However the call ends, what is still
unanswered is abandoned.
"""

import itertools
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from polyvote._runners.inflow import Inflow, Waker
from polyvote_base.threads import in_background
from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_schemas.messages import Request, Result
from polyvote_streams.tasks.intake import Entry, UnreadableError, read_entry, read_task

# Requests taken from the caller before their results are yielded.
READ_AHEAD = 10_000
# Any thread may receive Ctrl-C, and Python raises it only once the main one wakes.
_SECONDS_BETWEEN_WAKES = 0.5

Requests = Iterable[tuple[str, Request]]
AsyncRequests = AsyncIterable[tuple[str, Request]]
# Feedback has None for its result.
Awaited = Future[Result | None]
# What a runner knows a started request by.
_Key = TypeVar("_Key")


class Submission(NamedTuple):
    """A request that an agent can read, with the key and value of its record.

    `entry` is what the agent would read, but for its offset and with 0 for the time.
    """

    task: str
    request: Request
    key: bytes
    value: bytes
    entry: Entry


def _submission_of(task: str, request: Request) -> Submission:
    """Raise for a request that an agent would reject."""
    if not isinstance(task, str) or not isinstance(request, Request):
        raise UsageError("expected a task id, which is a string, and a polyvote.Request")
    if isinstance(request.text, str) and len(request.text) > limits.TEXT_BYTES:
        # Still too long, so it is refused in its place in the order, but small enough to send.
        request = replace(request, text=request.text[: limits.TEXT_BYTES + 1])
    try:
        key, value = task.encode(), msgspec.json.encode(request)
        read_task(key)
        entry = read_entry(value, offset=0, now=0)
    except (UnreadableError, TypeError, UnicodeEncodeError, RecursionError) as error:
        raise UsageError(f"bad request: {error}") from error
    if len(value) > limits.RECORD_BYTES:
        raise UsageError(f"bad request: it is over {limits.RECORD_BYTES} bytes as JSON")
    return Submission(task, request, key, value, entry)


def require_acceptable(request: Request) -> None:
    """Raise for a field that is wrong or past its limit, before many requests share it."""
    if refusal := _submission_of("any", request).entry.refusal:
        raise UsageError(refusal.message)


class Call(ABC, Generic[_Key]):
    """A subclass says how submissions are started and abandoned."""

    def __init__(self) -> None:
        self._awaited: deque[Awaited] = deque()
        self._keys: deque[_Key] = deque()
        self._has_read_all = False
        # Of the caller's own making. It is raised after the results before it.
        self._input_error: Exception | None = None

    @abstractmethod
    def _start(self, submissions: list[Submission]) -> dict[_Key, Awaited]:
        """Set the submissions going. This may block, but never for their results."""

    @abstractmethod
    def _abandon(self, keys: list[_Key]) -> None:
        """Give up these requests, if they are not done."""

    def _admit(self, submission: Submission) -> Submission:
        """Make ready for a submission and return it as it is to start, or raise. This may block."""
        return submission

    def _room(self) -> int:
        """How many more requests may be started now."""
        return READ_AHEAD - len(self._awaited)

    def _seconds_to_wait(self) -> float | None:
        """How long to wait for the next result before asking again. Raise to wait no more."""
        return None

    def results(self, requests: Requests) -> Iterator[Result]:
        unread = iter(requests)
        try:
            while True:
                self._read_and_start(unread, self._room())
                if self._awaited:
                    self._wait_for_the_next()
                    yield from self._take_arrived()
                elif self._has_read_all:
                    break
        finally:
            self._abandon_the_rest()
        if self._input_error:
            raise self._input_error

    async def async_results(
        self, requests: Requests | AsyncRequests
    ) -> AsyncGenerator[Result, None]:
        waker = Waker()
        inflow = Inflow(requests, READ_AHEAD, waker)
        starting: Future[int] | None = None
        try:
            while True:
                for result in self._take_arrived():
                    yield result
                if ready := inflow.take(self._room()):
                    starting = in_background(partial(self._start_until_an_error, ready))
                    while not starting.done():
                        await waker.sleep(starting)
                    starting.result()
                    if self._input_error:
                        inflow.close()
                elif self._awaited:
                    await waker.sleep(self._awaited[0], self._seconds_until_next())
                elif inflow.has_ended:
                    break
                else:
                    await waker.sleep()
        finally:
            inflow.close()
            if starting is not None:
                # At once, unless requests are still being started.
                starting.add_done_callback(lambda _: self._abandon_the_rest())
        if error := self._input_error or inflow.error:
            raise error

    def _abandon_the_rest(self) -> None:
        # In another thread: the collector may close a stream in one that holds any lock.
        if self._keys and not sys.is_finalizing():
            in_background(partial(self._abandon, list(self._keys)))

    def _wait_for_the_next(self) -> None:
        seconds = self._seconds_until_next()
        if seconds is None or seconds > _SECONDS_BETWEEN_WAKES:
            seconds = _SECONDS_BETWEEN_WAKES
        wait([self._awaited[0]], seconds)

    def _seconds_until_next(self) -> float | None:
        return 0 if self._awaited[0].done() else self._seconds_to_wait()

    def _read_and_start(self, unread: Iterator[tuple[str, Request]], room: int) -> None:
        if not self._has_read_all:
            started = self._start_until_an_error(itertools.islice(unread, room))
            self._has_read_all = started < room

    def _start_until_an_error(self, requests: Requests) -> int:
        submissions = []
        try:
            for task, request in requests:
                submissions.append(self._admit(_submission_of(task, request)))
        except Exception as error:
            self._input_error = error
        if submissions:
            started = self._start(submissions)
            self._keys += started.keys()
            self._awaited += started.values()
        return len(submissions)

    def _take_arrived(self) -> Iterator[Result]:
        while self._awaited and self._awaited[0].done():
            self._keys.popleft()
            if (result := self._awaited.popleft().result()) is not None:
                yield result
