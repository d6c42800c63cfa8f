"""A client of a running pipeline: each caller sends its own requests, and awaits their results."""

import contextlib
import itertools
import math
import time
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

from kafka import KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError

from polyvote._kafka.admin import AGENT_START_SECONDS, administer, as_pipeline_errors
from polyvote._kafka.topics import require_topics
from polyvote._runners.result_reader import ResultReader, timed_out
from polyvote._runners.runner import READ_AHEAD, Runner, Submission
from polyvote_schemas.connection import DEFAULT_PREFIX, Connection
from polyvote_schemas.errors import UsageError
from polyvote_schemas.messages import Result

DEFAULT_TIMEOUT = 120.0


class _SentRequest(NamedTuple):
    receipt: str
    result: Future[Result]


class Client(Runner):
    """Translates through the pipeline at `broker`. Threads may share one client.

    `timeout` is the longest wait, in seconds, for the next result. Calls that name no task
    share one that is new with this client.
    """

    def __init__(
        self, broker: str, *, prefix: str = DEFAULT_PREFIX, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        if not math.isfinite(timeout) or timeout <= 0:
            raise UsageError("timeout: expected a number of seconds above 0")
        connection = Connection(broker, prefix)
        partitions = require_topics(connection, [connection.requests, connection.results])
        self._default_task = f"task-{uuid.uuid4().hex}"
        self._connection = connection
        self._timeout = timeout
        self._longest_call_seconds = math.inf
        self._has_seen_agent = False
        with as_pipeline_errors(connection):
            self._producer = KafkaProducer(
                **connection.client_options(),
                allow_auto_create_topics=False,
                enable_idempotence=True,
                max_block_ms=int(timeout * 1000),
                delivery_timeout_ms=max(int(timeout * 1000), 120_000),
            )
            self._reader = ResultReader(connection, partitions, timeout)

    def close(self) -> None:
        """Disconnect. Calls that still wait for a result raise `PipelineError`."""
        self._reader.close()
        with contextlib.suppress(KafkaError):
            self._producer.close(timeout=1)

    def _results_of(self, unread: Iterator[Submission]) -> Iterator[Result]:
        call_ends_at = time.monotonic() + self._longest_call_seconds
        awaited: deque[_SentRequest] = deque()
        try:
            while True:
                submissions = list(itertools.islice(unread, READ_AHEAD - len(awaited)))
                if not submissions and not awaited:
                    return
                if submissions:
                    awaited += self._send(submissions, call_ends_at)
                # Feedback has no result, so there may be nothing to wait for.
                if awaited:
                    for sent in self._take_arrived(awaited, call_ends_at):
                        yield sent.result.result()
        finally:
            self._reader.abandon(sent.receipt for sent in awaited)

    def _send(self, submissions: list[Submission], call_ends_at: float) -> list[_SentRequest]:
        """Write the submissions to Kafka, and return those that will have a result."""
        with as_pipeline_errors(self._connection):
            self._require_agent()
            with self._reader.sending(submission.key for submission in submissions) as send:
                receipts = self._write(submissions, call_ends_at)
                return [
                    _SentRequest(receipt, self._reader.expect(send, receipt))
                    for receipt, submission in zip(receipts, submissions, strict=True)
                    if submission.request.type != "feedback"
                ]

    def _write(self, submissions: list[Submission], call_ends_at: float) -> list[str]:
        """Return each submission's receipt, once the broker has them all."""
        topic = self._connection.requests
        try:
            writes = [self._producer.send(topic, each.value, each.key) for each in submissions]
            records = [write.get(self._seconds_to_wait(call_ends_at)) for write in writes]
        except KafkaTimeoutError as error:
            what = "the broker took no request"
            raise timed_out(what, self._timeout, self._connection) from error
        return [f"{record.partition}:{record.offset}" for record in records]

    def _take_arrived(
        self, awaited: deque[_SentRequest], call_ends_at: float
    ) -> list[_SentRequest]:
        """Wait for the first result, and take it with those that have arrived behind it."""
        try:
            # Only a wait: an error in the future is raised when its turn comes.
            awaited[0].result.exception(self._seconds_to_wait(call_ends_at))
        except TimeoutError:
            raise timed_out("no result came", self._timeout, self._connection) from None
        arrived = []
        while awaited and awaited[0].result.done():
            arrived.append(awaited.popleft())
        return arrived

    def _seconds_to_wait(self, call_ends_at: float) -> float:
        seconds_left = max(call_ends_at - time.monotonic(), 0)
        return min(self._timeout, seconds_left)

    def _require_agent(self) -> None:
        # With no lock, or each thread would wait its turn to learn that no agent is running.
        if not self._has_seen_agent:
            with administer(self._connection) as admin:
                admin.require_agent(min(self._timeout, AGENT_START_SECONDS))
            self._has_seen_agent = True


class ConnectedClient(Client):
    """Finds the agent and reads results from the start, for a service that must say it is ready.

    Its `timeout` also bounds a whole call.
    """

    def __init__(self, broker: str, *, prefix: str, timeout: float) -> None:
        super().__init__(broker, prefix=prefix, timeout=timeout)
        self._longest_call_seconds = timeout
        with as_pipeline_errors(self._connection):
            self._require_agent()
            self._reader.keep_reading()

    def check(self) -> None:
        """Raise what stopped the reading of results, if anything has."""
        self._reader.check()
