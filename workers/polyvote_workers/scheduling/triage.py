"""The order in which a batch's jobs are decoded, so that overload fails some of them and not all.

Served as they came, each would reach the front of a long queue just too late.
"""

import time
from collections.abc import Callable, Iterator, Sequence

from polyvote_schemas.work import Job


class Triage:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._seconds_per_character = 0.0

    def groups(self, jobs: Sequence[Job]) -> Iterator[list[int]]:
        """Indices of the jobs to decode together, before the next group is asked for.

        Those with deadlines come first, but only if they can still be met.
        """
        due = {n: job.deadline for n, job in enumerate(jobs) if job.deadline is not None}
        waiting = sorted(due, key=due.__getitem__, reverse=True)
        # One is tried anyway, or a speed that was once poor would never be measured again.
        at_least = int(bool(waiting) and due[waiting[0]] > self._clock())
        while count := max(self._in_time([jobs[n] for n in waiting]), at_least):
            yield from self._timed(waiting[:count], jobs)
            waiting, at_least = waiting[count:], 0
        if rest := [n for n in range(len(jobs)) if n not in due]:
            yield from self._timed(rest, jobs)

    def _in_time(self, latest_first: list[Job]) -> int:
        done_at = self._clock()
        for count, job in enumerate(latest_first):
            done_at += len(job.text) * self._seconds_per_character
            if job.deadline is not None and done_at > job.deadline:
                return count
        return len(latest_first)

    def _timed(self, group: list[int], jobs: Sequence[Job]) -> Iterator[list[int]]:
        started = self._clock()
        yield group
        characters = sum(len(jobs[n].text) for n in group)
        self._seconds_per_character = (self._clock() - started) / max(characters, 1)
