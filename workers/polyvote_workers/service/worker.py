"""The worker: a consumer for each of its systems, and heartbeats that say they are working."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import closing
from functools import partial

import msgspec
from kafka import KafkaConsumer, KafkaProducer

from polyvote_base.connection import Connection
from polyvote_base.threads import in_background
from polyvote_schemas.errors import PipelineError
from polyvote_schemas.work import Heartbeat
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.scheduling.scheduler import Scheduler
from polyvote_workers.service.job_consumer import JobConsumer
from polyvote_workers.service.usage_topic import UsageTopic

_log = logging.getLogger(__name__)
# How long a broker may be away, or one batch may take, before the worker exits.
_PATIENCE_SECONDS = 300.0
STUCK_BATCH_SECONDS = 900.0
_OUT_OF_TOUCH_SECONDS = 10.0
_USAGE_SECONDS = 2.0


class StuckError(PipelineError):
    """A batch does not end. A new process can find the job that hangs it, and go on."""


class Worker:
    def __init__(
        self,
        systems: Iterable[LoadedSystem],
        connection: Connection,
        heartbeat_seconds: float,
        usage: UsageTopic | None = None,
    ) -> None:
        self._usage = usage
        self._connection = connection
        self._heartbeat_seconds = heartbeat_seconds
        self._producer = KafkaProducer(
            **connection.client_options(),
            enable_idempotence=True,
            allow_auto_create_topics=False,
            delivery_timeout_ms=int(_PATIENCE_SECONDS * 1000),
            max_block_ms=int(_PATIENCE_SECONDS * 1000),
        )
        self._scheduler = Scheduler()
        self._consumers = [
            JobConsumer(system, connection, self._scheduler, self._write) for system in systems
        ]
        self._beat_at: float | None = None

    def is_ready(self) -> bool:
        beat_at = self._beat_at
        is_in_touch = beat_at is not None and time.monotonic() - beat_at < _OUT_OF_TOUCH_SECONDS
        return is_in_touch and all(consumer.has_joined for consumer in self._consumers)

    def is_live(self) -> bool:
        return self._trouble() is None

    def run(self, stop: threading.Event) -> None:
        """Serve until `stop` is set. Raise if the worker cannot go on."""
        running = [in_background(partial(consumer.run, stop)) for consumer in self._consumers]

        def have_all_ended() -> bool:
            return all(thread.done() for thread in running)

        beating = in_background(partial(self._beat, have_all_ended))
        sharing = in_background(partial(self._share_usage, running))
        while True:
            for ended in wait([*running, beating, sharing], 0.2, FIRST_EXCEPTION).done:
                ended.result()
            if have_all_ended():
                wait([sharing], _USAGE_SECONDS)
                return
            if trouble := self._trouble():
                raise trouble

    def _share_usage(self, running: list[Future[None]]) -> None:
        """Share it now and then, and once more after the last job."""
        is_over = False
        while self._usage and not is_over:
            is_over = not wait(running, _USAGE_SECONDS).not_done
            self._usage.try_to_exchange()

    def _trouble(self) -> PipelineError | None:
        now = time.monotonic()
        for consumer in self._consumers:
            busy_seconds = now - (self._scheduler.busy_since(consumer.name) or now)
            if consumer.may_hang and busy_seconds > STUCK_BATCH_SECONDS:
                return StuckError(f"{consumer.name} has been on one batch for {busy_seconds:.0f} s")
            if now - consumer.polled_at > _PATIENCE_SECONDS:
                broker = self._connection.broker
                return PipelineError(f"{consumer.name} has lost the broker at {broker}")
        return None

    def _beat(self, is_over: Callable[[], bool]) -> None:
        while not is_over():
            heartbeat = Heartbeat(busy=[], idle=[])
            for consumer in self._consumers:
                if consumer.has_work:
                    heartbeat.busy.append(consumer.name)
                elif time.monotonic() - consumer.polled_at < _OUT_OF_TOUCH_SECONDS:
                    heartbeat.idle.append(consumer.name)
            value = msgspec.json.encode(heartbeat)
            self._write((partition, value) for partition in self._partitions())
            self._beat_at = time.monotonic()
            time.sleep(self._heartbeat_seconds)

    def _write(self, records: Iterable[tuple[int, bytes]]) -> None:
        sends = []
        for partition, value in records:
            if partition in self._partitions() or self._has_been_added(partition):
                sends.append(
                    self._producer.send(self._connection.candidates, value, partition=partition)
                )
            else:
                _log.warning("skipped jobs for partition %d, which does not exist", partition)
        for send in sends:
            send.get()

    def _partitions(self) -> set[int]:
        """Those of the candidates topic, as the producer last heard."""
        return set(self._producer.partitions_for(self._connection.candidates))

    def _has_been_added(self, partition: int) -> bool:
        """Ask the broker whether the partition exists, and if so wait until the producer knows."""
        options = self._connection.client_options() | {"allow_auto_create_topics": False}
        with closing(KafkaConsumer(**options)) as consumer:
            if partition not in consumer.partitions_for_topic(self._connection.candidates):
                return False
        while partition not in self._partitions():
            time.sleep(0.1)
        return True
