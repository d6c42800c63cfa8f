"""Which of the embedded runner's jobs may be decoded now, and beside which others.

Models on this machine share one lane, in which a few run side by side and end together, so that
the next batches are large. Any other system has a lane of its own, since it waits for a network.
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
    def __init__(self, systems: Mapping[str, System], unsettled: Container[int]) -> None:
        """A job is dropped once its offset has left `unsettled`, as it does at a deadline."""
        self._unsettled = unsettled
        self._widths = {
            name: system.concurrency if isinstance(system, RemoteSystem) else 1
            for name, system in systems.items()
            if isinstance(system, RemoteSystem | PythonSystem)
        }
        self._recorded = {name for name, s in systems.items() if isinstance(s, RecordedSystem)}
        self._waiting: dict[str, list[Job]] = {}
        # Batches in hand by lane. None is this machine's.
        self._running: Counter[str | None] = Counter()

    @property
    def has_local_batch(self) -> bool:
        return not self._running[None] and any(name not in self._widths for name in self._waiting)

    def add(self, system: str, jobs: list[Job]) -> None:
        self._waiting.setdefault(system, []).extend(jobs)

    def take_local(self) -> list[Batch]:
        if not self.has_local_batch:
            return []
        local = [name for name in self._waiting if name not in self._widths]
        # A recording is not worth a thread.
        count = 1 if local[0] in self._recorded else _MODELS_AT_ONCE
        return list(filter(None, map(self._take, local[:count])))

    def take_remote(self) -> Iterator[Batch]:
        for system, width in self._widths.items():
            while system in self._waiting and self._running[system] < width:
                if batch := self._take(system):
                    yield batch

    def release(self, batch: Batch) -> None:
        self._running[self._lane(batch.system)] -= 1

    def _take(self, system: str) -> Batch | None:
        jobs = [job for job in self._waiting.pop(system) if job.offset in self._unsettled]
        if not jobs:
            return None
        if later := jobs[_JOBS_PER_BATCH:]:
            self._waiting[system] = later
        self._running[self._lane(system)] += 1
        return Batch(system, jobs[:_JOBS_PER_BATCH])

    def _lane(self, system: str) -> str | None:
        return system if system in self._widths else None
