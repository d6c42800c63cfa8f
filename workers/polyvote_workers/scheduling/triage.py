"""Which inputs with deadlines to decode, so that overload fails some of them and not all.

Served as they came, each would reach the front of a long queue just too late.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from polyvote_schemas.work import Job
from polyvote_workers.scheduling.pace import Pace
from polyvote_workers.scheduling.waiting import Wanted


def in_time(deadlines: Mapping[Wanted, float], pace: Pace, now: float) -> list[Wanted]:
    """The most inputs, from the latest deadline back, that can all be decoded before any one's."""
    latest_first = sorted(deadlines, key=deadlines.__getitem__, reverse=True)
    size = 0
    for count, wanted in enumerate(latest_first):
        size += wanted.input.size
        if now + pace.seconds_for(size) > deadlines[wanted]:
            return latest_first[:count]
    return latest_first


class Triage:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._seconds_per_character = 0.0

    def groups(self, jobs: Sequence[Job]) -> Iterator[list[int]]:
        """Indices of the jobs to decode together, before the next group is asked for.

        Those with deadlines come first, but only if they can still be met.
        """
        due = {index: job.deadline for index, job in enumerate(jobs) if job.deadline is not None}
        waiting = sorted(due, key=lambda index: due[index], reverse=True)
        # One is tried anyway, or a speed that was once poor would never be measured again.
        must_try_one = bool(waiting) and due[waiting[0]] > self._clock()
        while waiting:
            count = self._count_in_time([jobs[index] for index in waiting])
            if count == 0 and must_try_one:
                count = 1
            if count == 0:
                break
            yield from self._timed(waiting[:count], jobs)
            waiting = waiting[count:]
            must_try_one = False
        without_deadline = [index for index in range(len(jobs)) if index not in due]
        if without_deadline:
            yield from self._timed(without_deadline, jobs)

    def _count_in_time(self, latest_first: list[Job]) -> int:
        """How many of the first jobs can be decoded together before any one's deadline."""
        done_at = self._clock()
        for count, job in enumerate(latest_first):
            done_at += len(job.text) * self._seconds_per_character
            if job.deadline is not None and done_at > job.deadline:
                return count
        return len(latest_first)

    def _timed(self, group: list[int], jobs: Sequence[Job]) -> Iterator[list[int]]:
        """Yield the group, and learn the system's speed from how long the caller takes."""
        started = self._clock()
        yield group
        characters = sum(len(jobs[index].text) for index in group)
        self._seconds_per_character = (self._clock() - started) / max(characters, 1)
