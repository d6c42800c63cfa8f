"""Which of the embedded runner's jobs may be decoded now, and beside which others.

Local systems share this machine: a few run side by side and end together, so that the next batches
are large. Remote and Python systems wait for something else, so each has its own limit on batches.
"""

from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from polyvote_schemas.ecosystem import PythonSystem, RecordedSystem, RemoteSystem, System
from polyvote_schemas.work import Job

_JOBS_PER_BATCH = 1024
_MODELS_AT_ONCE = 4


class Batch(NamedTuple):
    system: str
    jobs: list[Job]


class BatchScheduler:
    """Holds jobs until their system is free. `release` each batch that was taken."""

    def __init__(self, systems: Mapping[str, System], unsettled: Container[int]) -> None:
        """A job is dropped once its offset has left `unsettled`, as it does at a deadline."""
        self._unsettled = unsettled
        # The most batches in hand at once, for each system that is not local.
        self._remote_limits: dict[str, int] = {}
        self._recorded: set[str] = set()
        for name, system in systems.items():
            if isinstance(system, RemoteSystem):
                self._remote_limits[name] = system.concurrency
            elif isinstance(system, PythonSystem):
                self._remote_limits[name] = 1
            elif isinstance(system, RecordedSystem):
                self._recorded.add(name)
        self._waiting: dict[str, list[Job]] = {}
        self._local_in_hand = 0
        self._remote_in_hand: Counter[str] = Counter()

    @property
    def has_local_batch(self) -> bool:
        return self._local_in_hand == 0 and any(self._is_local(name) for name in self._waiting)

    def add(self, system: str, jobs: list[Job]) -> None:
        self._waiting.setdefault(system, []).extend(jobs)

    def take_local(self) -> list[Batch]:
        """The batches to decode side by side, or none while earlier ones are in hand."""
        if not self.has_local_batch:
            return []
        local = [name for name in self._waiting if self._is_local(name)]
        # A recording is not worth a thread.
        count = 1 if local[0] in self._recorded else _MODELS_AT_ONCE
        batches = []
        for system in local[:count]:
            if batch := self._take(system):
                batches.append(batch)
        self._local_in_hand += len(batches)
        return batches

    def take_remote(self) -> Iterator[Batch]:
        """As many batches as each system that is not local has room for."""
        for system, limit in self._remote_limits.items():
            while system in self._waiting and self._remote_in_hand[system] < limit:
                if batch := self._take(system):
                    self._remote_in_hand[system] += 1
                    yield batch

    def release(self, batch: Batch) -> None:
        if self._is_local(batch.system):
            self._local_in_hand -= 1
        else:
            self._remote_in_hand[batch.system] -= 1

    def _take(self, system: str) -> Batch | None:
        jobs = [job for job in self._waiting.pop(system) if job.offset in self._unsettled]
        if not jobs:
            return None
        if later := jobs[_JOBS_PER_BATCH:]:
            self._waiting[system] = later
        return Batch(system, jobs[:_JOBS_PER_BATCH])

    def _is_local(self, system: str) -> bool:
        return system not in self._remote_limits
