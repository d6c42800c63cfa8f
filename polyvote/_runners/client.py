"""A client of a running pipeline."""

import contextlib
import itertools
import math
import time
import uuid
from collections import deque
from collections.abc import Iterator

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import AuthorizationError, KafkaError, KafkaTimeoutError

from polyvote._kafka.admin import AGENT_START_SECONDS, administer, as_pipeline_errors
from polyvote._kafka.topics import require_topics
from polyvote._runners.runner import READ_AHEAD, Runner, Submission
from polyvote_schemas.connection import DEFAULT_PREFIX, Connection
from polyvote_schemas.errors import PipelineError, PipelineTimeoutError, UsageError
from polyvote_schemas.messages import Result

DEFAULT_TIMEOUT = 120.0
_decode_result = msgspec.json.Decoder(Result).decode


class Client(Runner):
    """Translates through the pipeline at `broker`. Use one client in one thread at a time.

    `timeout` is the longest wait, in seconds, for the next result. Calls that name no task
    share one that is new with this client.
    """

    def __init__(
        self, broker: str, *, prefix: str = DEFAULT_PREFIX, timeout: float = DEFAULT_TIMEOUT
    ) -> None:
        if not 0 < timeout < math.inf:
            raise UsageError("timeout: expected a number of seconds above 0")
        self._default_task = f"task-{uuid.uuid4().hex}"
        self._timeout = timeout
        self._connection = connection = Connection(broker, prefix)
        partitions = require_topics(connection, [connection.requests, connection.results])
        self._results = [TopicPartition(connection.results, n) for n in range(partitions)]
        self._has_seen_agent = False
        # Where each awaited result is to be put, by receipt. A repeat finds no place.
        self._places: dict[str, list[Result]] = {}
        options = connection.client_options() | {"allow_auto_create_topics": False}
        with as_pipeline_errors(connection):
            self._producer = KafkaProducer(
                **options,
                enable_idempotence=True,
                max_block_ms=int(timeout * 1000),
                delivery_timeout_ms=max(int(timeout * 1000), 120_000),
            )
            self._consumer = KafkaConsumer(**options, fetch_max_wait_ms=100)
            self._consumer.assign(self._results)

    def _results_of(self, unread: Iterator[Submission]) -> Iterator[Result]:
        awaited: deque[tuple[str, list[Result]]] = deque()
        try:
            while True:
                if more := list(itertools.islice(unread, READ_AHEAD - len(awaited))):
                    awaited += self._send(more)
                elif not awaited:
                    return
                if awaited:
                    self._wait_for(awaited[0][1])
                while awaited and awaited[0][1]:
                    yield awaited.popleft()[1][0]
        finally:
            for receipt, _ in awaited:
                self._places.pop(receipt, None)

    def close(self) -> None:
        with contextlib.suppress(KafkaError):
            self._consumer.close(timeout_ms=1000)
            self._producer.close(timeout=1)

    def _send(self, submissions: list[Submission]) -> list[tuple[str, list[Result]]]:
        with as_pipeline_errors(self._connection):
            self._require_agent()
            if not self._places:
                self._skip_old_results()
            topic = self._connection.requests
            try:
                sends = [self._producer.send(topic, s.value, s.key) for s in submissions]
                written = [send.get(self._timeout) for send in sends]
            except KafkaTimeoutError as error:
                raise self._timed_out("the broker took no request") from error
        receipts = [
            f"{record.partition}:{record.offset}"
            for record, submission in zip(written, submissions, strict=True)
            if submission.request.type != "feedback"
        ]
        return [(receipt, self._places.setdefault(receipt, [])) for receipt in receipts]

    def _require_agent(self) -> None:
        if not self._has_seen_agent:
            with administer(self._connection) as admin:
                admin.require_agent(min(self._timeout, AGENT_START_SECONDS))
            self._has_seen_agent = True

    def _skip_old_results(self) -> None:
        self._consumer.seek_to_end()
        for partition in self._results:
            if self._consumer.position(partition, int(self._timeout * 1000)) is None:
                raise self._timed_out("the broker did not answer")

    def _wait_for(self, place: list[Result]) -> None:
        give_up_at = time.monotonic() + self._timeout
        while not place:
            if time.monotonic() > give_up_at:
                raise self._timed_out("no result came")
            for value in self._poll():
                with contextlib.suppress(msgspec.DecodeError):
                    result = _decode_result(value)
                    self._places.pop(result.receipt, []).append(result)

    def _poll(self) -> list[bytes]:
        try:
            fetched = self._consumer.poll(timeout_ms=100, max_records=2000)
        except AuthorizationError as error:
            raise PipelineError(f"Kafka at {self._connection.broker}: {error}") from error
        except KafkaError:
            # The broker may be restarting. The timeout says how long that may take.
            time.sleep(0.1)
            return []
        return [record.value or b"" for records in fetched.values() for record in records]

    def _timed_out(self, what: str) -> PipelineTimeoutError:
        where = f"{self._connection.prefix} on {self._connection.broker}"
        return PipelineTimeoutError(f"{what} in {self._timeout:g} s from the pipeline {where}")
