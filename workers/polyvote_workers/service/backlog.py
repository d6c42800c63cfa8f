"""The jobs that a worker has fetched, and how many of them make the next batch."""

import heapq
import logging
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from polyvote_schemas.work import Jobs

_log = logging.getLogger(__name__)
_decode_jobs = msgspec.json.Decoder(Jobs).decode
# Larger batches decode faster, but a lone request waits behind the one in hand.
_BATCH_SECONDS = 4.0
_FEWEST_CHARACTERS = 4_000
_MOST_CHARACTERS = 1_000_000


class Fetched(NamedTuple):
    """One record of a jobs topic, and the length of its texts together."""

    origin: TopicPartition
    offset: int
    jobs: Jobs
    characters: int


class Backlog:
    def __init__(self) -> None:
        self._records: deque[Fetched] = deque()
        self._characters = 0
        self._batch_characters = _FEWEST_CHARACTERS

    def __bool__(self) -> bool:
        return bool(self._records)

    @property
    def fills_a_batch(self) -> bool:
        return self._characters >= self._batch_characters

    def add(self, partitions: Iterable[list[ConsumerRecord]]) -> None:
        # The oldest first, whichever partition it is on, but never out of a partition's order.
        for record in heapq.merge(*partitions, key=lambda record: record.timestamp):
            origin = TopicPartition(record.topic, record.partition)
            try:
                jobs = _decode_jobs(record.value or b"")
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                _log.warning("skipped unreadable record %s:%d:%d", *origin, record.offset)
                jobs = Jobs(partition=0, jobs=[])
            characters = sum(len(job.text) for job in jobs.jobs)
            self._records.append(Fetched(origin, record.offset, jobs, characters))
            self._characters += characters

    def take_batch(self) -> list[Fetched]:
        batch: list[Fetched] = []
        room = self._batch_characters
        while self._records and room > 0:
            record = self._records.popleft()
            batch.append(record)
            room -= record.characters
            self._characters -= record.characters
        return batch

    def pace(self, batch: list[Fetched], seconds: float) -> None:
        """Size the next batch by this one's speed, so that a GPU gets more than a CPU."""
        characters = sum(record.characters for record in batch)
        fitting = int(characters * _BATCH_SECONDS / max(seconds, 0.001))
        # By steps, since a batch that failed at once says nothing of the system's speed.
        most = min(2 * max(characters, self._batch_characters // 2), _MOST_CHARACTERS)
        self._batch_characters = max(min(fitting, most), _FEWEST_CHARACTERS)

    def clear(self) -> None:
        self._records.clear()
        self._characters = 0
