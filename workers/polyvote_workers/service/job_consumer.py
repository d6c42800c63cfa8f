"""Read one system's jobs topic into the scheduler, and commit what has been answered.

Other threads decode and send, so polling goes on through a slow batch and the group keeps us.
"""

import contextlib
import logging
import math
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import wait
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import AuthorizationError, KafkaError

from polyvote_base.connection import Connection
from polyvote_base.threads import in_background
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.scheduling.scheduler import Scheduler
from polyvote_workers.service.answer_sender import AnswerSender, Write
from polyvote_workers.service.backlog import Backlog, withdrawn_jobs
from polyvote_workers.service.reruns import Reruns

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.3
_COMMIT_MS = 2000
_SECONDS_FOR_A_HEARTBEAT = 0.005


class _GroupConsumer(KafkaConsumer):  # type: ignore[misc]
    def _poll_once(self, *arguments: Any, **options: Any) -> Any:
        # While a heartbeat is due, kafka-python 2.3 polls in a tight loop. That takes a core from
        # the models, and keeps the thread that would send the heartbeat from its lock.
        if not self._coordinator.time_to_next_heartbeat():
            time.sleep(_SECONDS_FOR_A_HEARTBEAT)
        return super()._poll_once(*arguments, **options)


class JobConsumer(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self, system: LoadedSystem, connection: Connection, scheduler: Scheduler, write: Write
    ) -> None:
        """Join the system's group."""
        self.name = system.name
        # A remote engine's calls have time limits of their own.
        self.may_hang = system.device != "remote"
        self.has_joined = False
        # No poll is overdue before `run`, which may wait long for other processes to load.
        self.polled_at = math.inf
        self._connection = connection
        self._backlog = Backlog()
        self._sender = AnswerSender(self.name, self._backlog, write)
        self._scheduler = scheduler
        self._reruns = Reruns(system, scheduler, self._sender.add)
        # No job is fetched from new partitions until their notes name this worker.
        self._is_unclaimed = False
        self._claimed: list[TopicPartition] = []
        self._consumer = _GroupConsumer(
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
        return bool(self._backlog)

    def on_partitions_revoked(self, revoked: object) -> None:
        self._scheduler.withdraw(self.name, lambda _: True)
        self._backlog.clear()
        self._let_go()
        self._reruns.forget_partitions()
        self._is_unclaimed, self._claimed = False, []

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._consumer.pause(*assigned)
        self.has_joined = self._is_unclaimed = True

    def run(self, stop: threading.Event) -> None:
        """Serve until `stop` is set, and finish the batches in hand."""
        self.polled_at = time.monotonic()
        sending = in_background(self._sender.run)
        while not (stop.is_set() or sending.done()):
            self._poll(self._partitions_to_fetch())
        self._scheduler.stop()
        # First, so that a worker that is killed while it drains blames no job.
        self._let_go()
        while not (sending.done() or self._scheduler.wait_for(self.name, _POLL_SECONDS)):
            self._poll()
        self._sender.end()
        while not wait([sending], _POLL_SECONDS).done:
            self._poll()
        sending.result()
        with contextlib.suppress(KafkaError):
            self._commit_every_note()
            self._consumer.close(autocommit=False, timeout_ms=_COMMIT_MS)

    def _partitions_to_fetch(self) -> Collection[TopicPartition]:
        if not (self._is_unclaimed or self._reruns.are_due):
            return self._claimed if self._backlog.wait_for_room(_POLL_SECONDS) else ()
        with self._outliving_the_broker():
            if self._is_unclaimed:
                self._claim()
            else:
                return self._go_on_with_reruns()
        return ()

    def _claim(self) -> None:
        owned = list(self._consumer.assignment())
        firsts, ends = self._consumer.beginning_offsets(owned), self._consumer.end_offsets(owned)
        committed = {
            origin: self._consumer.committed(origin, metadata=True, timeout_ms=_COMMIT_MS)
            or OffsetAndMetadata(firsts[origin], "", -1)
            for origin in owned
        }
        unread = {each.partition: range(committed[each].offset, ends[each]) for each in owned}
        self._reruns.withdrawn = withdrawn_jobs(self._connection, self.name, unread)
        self._reruns.take_over(committed, ends)
        self._commit_every_note()
        self._is_unclaimed, self._claimed = False, owned

    def _go_on_with_reruns(self) -> Collection[TopicPartition]:
        """Start the next rerun if it can be, or else return the partitions that it waits for."""
        if not self._reruns.wait_for_rerun(_POLL_SECONDS):
            return ()
        positions = {each: self._consumer.position(each, _COMMIT_MS) or 0 for each in self._claimed}
        unfetched = self._reruns.to_fetch(positions)
        may_start = not unfetched and self._reruns.name_next()
        self._commit_every_note()
        if may_start:
            self._reruns.start_next()
        elif not unfetched:
            time.sleep(_POLL_SECONDS)
        return unfetched

    def _poll(self, wanted: Collection[TopicPartition] = ()) -> None:
        # A commit that fails only repeats some decodes, and the agent ignores repeats.
        if offsets := self._reruns.to_commit(self._sender.take_offsets()):
            with contextlib.suppress(KafkaError):
                self._consumer.commit_async(offsets)
        self._consumer.pause(*self._consumer.assignment().difference(wanted))
        self._consumer.resume(*wanted)
        # With no partitions, the wait is for the group.
        may_wait = wanted or not self._claimed
        with self._outliving_the_broker():
            polled = self._consumer.poll(_POLL_SECONDS * 1000 if may_wait else 0)
            self.polled_at = time.monotonic()
            if fetched := self._backlog.add(polled.values()):
                self._reruns.add(fetched)
                # A record with only a mark has no job whose end would pass it.
                self._sender.add([])

    def _let_go(self) -> None:
        self._reruns.let_go()
        with contextlib.suppress(KafkaError):
            self._commit_every_note()

    def _commit_every_note(self) -> None:
        if offsets := self._reruns.to_commit(self._sender.take_offsets(), of_all=True):
            self._consumer.commit(offsets, timeout_ms=_COMMIT_MS)

    @contextlib.contextmanager
    def _outliving_the_broker(self) -> Iterator[None]:
        try:
            yield
        except AuthorizationError:
            raise
        except KafkaError as error:
            _log.warning("%s cannot poll: %s", self.name, error)
            time.sleep(1)
