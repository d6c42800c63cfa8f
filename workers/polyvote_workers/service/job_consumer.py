"""Read one system's jobs topic, decode the jobs, and send the answers.

Decoding has its own thread, so polling goes on through a slow batch and the group keeps us.
"""

import contextlib
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import Any

import msgspec
from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata
from kafka.errors import AuthorizationError, KafkaError

from polyvote_schemas.connection import Connection
from polyvote_schemas.threads import in_background
from polyvote_schemas.work import Answer, Answers, Job, in_records
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.scheduling.triage import Triage
from polyvote_workers.service.backlog import Backlog, Fetched

_log = logging.getLogger(__name__)
_POLL_MS = 300
_ANSWERS_PER_RECORD = 1000

# Writes (partition, value) records to the candidates topic, and returns when they are durable.
Deliver = Callable[[Iterable[tuple[int, bytes]]], None]


class JobConsumer(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self,
        system: LoadedSystem,
        connection: Connection,
        deliver: Deliver,
        cores: threading.Semaphore,
    ) -> None:
        """Join the system's group. One that decodes on the CPU takes one of `cores` for a batch."""
        self.name = system.name
        # A remote engine's calls have time limits of their own.
        self.may_hang = system.device != "remote"
        self.has_joined = False
        self.polled_at = time.monotonic()
        self.busy_since: float | None = None
        self._system = system
        self._deliver = deliver
        self._cores = cores if system.device == "cpu" else threading.Semaphore()
        self._backlog = Backlog()
        self._triage = Triage()
        self._consumer = KafkaConsumer(
            **connection.client_options(),
            group_id=connection.worker_group(self.name),
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            allow_auto_create_topics=False,
            session_timeout_ms=6000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=15_000,
            max_poll_records=200,
        )
        self._consumer.subscribe([connection.jobs(self.name)], listener=self)

    @property
    def has_work(self) -> bool:
        return self.busy_since is not None or bool(self._backlog)

    def on_partitions_revoked(self, revoked: object) -> None:
        self._backlog.clear()

    def on_partitions_assigned(self, assigned: object) -> None:
        self.has_joined = True

    def run(self, stop: threading.Event) -> None:
        """Serve until `stop` is set, and finish the batch in hand."""
        while not stop.is_set():
            self._poll(0 if self._backlog else _POLL_MS)
            if self._backlog:
                self._wait_for_a_core()
                if self._backlog and not stop.is_set():
                    self._serve(self._backlog.take_batch())
                self._cores.release()
        with contextlib.suppress(KafkaError):
            self._consumer.commit({}, timeout_ms=2000)
            self._consumer.close(autocommit=False, timeout_ms=2000)

    def _poll(self, timeout_ms: int) -> None:
        owned = self._consumer.assignment()
        if self._backlog.fills_a_batch:
            self._consumer.pause(*owned)
        else:
            self._consumer.resume(*owned)
        try:
            self._backlog.add(self._consumer.poll(timeout_ms).values())
            self.polled_at = time.monotonic()
        except AuthorizationError:
            raise
        except KafkaError as error:
            _log.warning("%s cannot poll: %s", self.name, error)
            time.sleep(1)

    def _wait_for_a_core(self) -> None:
        """Take a core. Jobs gather meanwhile, and a larger batch costs less for each."""
        if not self._cores.acquire(blocking=False):
            self._poll_until(in_background(self._cores.acquire))
            self._poll(0)

    def _poll_until(self, work: Future[Any]) -> None:
        while not wait([work], _POLL_MS / 1000).done:
            self._poll(0)
        work.result()

    def _serve(self, batch: list[Fetched]) -> None:
        self.busy_since = time.monotonic()
        self._poll_until(in_background(lambda: self._answer(batch)))
        if any(record.characters for record in batch):
            self._backlog.pace(batch, time.monotonic() - self.busy_since)
        self.busy_since = None
        owned = self._consumer.assignment()
        done = {}
        for record in batch:
            if record.origin in owned:
                done[record.origin] = OffsetAndMetadata(record.offset + 1, "", -1)
        # A commit that fails only repeats some decodes, and the agent ignores repeats.
        with contextlib.suppress(KafkaError):
            self._consumer.commit_async(done)

    def _answer(self, batch: list[Fetched]) -> None:
        jobs: list[Job] = []
        partition_of_job: list[int] = []
        for record in batch:
            for job in record.jobs.jobs:
                jobs.append(job)
                partition_of_job.append(record.jobs.partition)
        for indices in self._triage.groups(jobs):
            answers = self._system.answer([jobs[index] for index in indices])
            by_partition: defaultdict[int, list[Answer]] = defaultdict(list)
            for index, answer in zip(indices, answers, strict=True):
                by_partition[partition_of_job[index]].append(answer)
            self._deliver(self._records_of(by_partition))
        # Last, since a mark says that every answer before it is durable.
        self._deliver(
            (record.jobs.partition, msgspec.json.encode(Answers(self.name, [], record.jobs.mark)))
            for record in batch
            if record.jobs.mark
        )

    def _records_of(self, by_partition: dict[int, list[Answer]]) -> Iterator[tuple[int, bytes]]:
        for partition, answers in by_partition.items():
            for group in in_records(answers, _ANSWERS_PER_RECORD):
                yield partition, msgspec.json.encode(Answers(self.name, group))
