"""What the embedded translator and the Kafka client have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_schemas.messages import Request, Result
from polyvote_streams.tasks.intake import UnreadableError, read_entry, read_task

# Requests taken from the caller before their results are yielded.
READ_AHEAD = 10_000


class Submission(NamedTuple):
    """A request that an agent can read, with the key and value of its record."""

    task: str
    request: Request
    key: bytes
    value: bytes


class Runner(ABC):
    """The methods that users call. A subclass says how submissions become results."""

    _default_task: str

    def translate(
        self,
        text: str,
        *,
        source: str,
        target: str,
        task: str | None = None,
        domain: str | None = None,
        scope: str | None = None,
    ) -> Result:
        """Translate one text. A request that cannot be served is a result too: see its `status`."""
        [result] = self.stream(
            [text], source=source, target=target, task=task, domain=domain, scope=scope
        )
        return result

    def stream(
        self,
        texts: Iterable[str],
        *,
        source: str,
        target: str,
        task: str | None = None,
        domain: str | None = None,
        scope: str | None = None,
    ) -> Iterator[Result]:
        """Translate the texts as one task, and yield their results in order."""
        if isinstance(texts, str):
            raise UsageError("texts: expected several texts; use `translate` for one")
        task_id = self._default_task if task is None else task
        return self.submit(
            (task_id, Request(text, source, target, domain=domain, scope=scope)) for text in texts
        )

    def feedback(
        self,
        text: str,
        translation: str,
        *,
        source: str,
        target: str,
        task: str | None = None,
        domain: str | None = None,
        scope: str | None = None,
    ) -> None:
        """Score the task's systems against a trusted translation, before its later requests."""
        request = Request(
            text,
            source,
            target,
            type="feedback",
            domain=domain,
            scope=scope,
            translation=translation,
        )
        task_id = self._default_task if task is None else task
        # It yields nothing, but does its work only when it is iterated.
        list(self.submit([(task_id, request)]))

    def submit(self, requests: Iterable[tuple[str, Request]]) -> Iterator[Result]:
        """Take (task id, request) pairs of any tasks, and yield their results in that order.

        Feedback among them has no result. An error in one is raised after the results before it.
        """
        first_error: Exception | None = None

        def until_an_error() -> Iterator[Submission]:
            nonlocal first_error
            try:
                for task, request in requests:
                    yield self._admit(task, request)
            except Exception as error:
                first_error = error

        yield from self._results_of(until_an_error())
        if first_error is not None:
            raise first_error

    def _admit(self, task: str, request: Request) -> Submission:
        key, value = _encode_record(task, request)
        return Submission(task, request, key, value)

    @abstractmethod
    def _results_of(self, unread: Iterator[Submission]) -> Iterator[Result]:
        """Run the submissions, at most `READ_AHEAD` at once, and yield their results in order."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


def _encode_record(task: str, request: Request) -> tuple[bytes, bytes]:
    """Return the record's key and value. Raise for one that an agent would reject."""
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
    return key, value
