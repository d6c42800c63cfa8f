"""One system's unanswered jobs, and which of them are lost.

No wait is long enough to tell a lost job from one in a queue, and answers come in no useful order.
So a mark is sent behind old jobs, into every partition of their topic. A job is lost if a later
mark has come back from all of them, and its answer has not.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from polyvote_schemas.work import Mark

_MOST_DOUBLINGS = 6


class _Sent(NamedTuple):
    time: float
    repeats: int


class Unanswered:
    def __init__(self) -> None:
        # By the offset of their request, the one sent longest ago first.
        self._jobs: dict[int, _Sent] = {}
        self._marked_at = -math.inf
        self._marks_awaited = 0
        # The time of the newest mark that has come back, by partition of the jobs topic.
        self._returned: dict[int, float] = {}
        self.passed_at = -math.inf

    def add(self, offset: int, now: float) -> None:
        earlier = self._jobs.pop(offset, None)
        self._jobs[offset] = _Sent(now, earlier.repeats + 1 if earlier else 0)

    def remove(self, offset: int) -> None:
        self._jobs.pop(offset, None)

    def take_mark(self, now: float, patience: float) -> bool:
        """Whether to send a mark now. While none comes back, each waits twice as long."""
        oldest = next(iter(self._jobs.values()), None)
        if oldest is None or now - oldest.time < patience:
            return False
        if now - self._marked_at < _backed_off(patience, self._marks_awaited):
            return False
        self._marked_at = now
        self._marks_awaited += 1
        return True

    def returned(self, mark: Mark) -> None:
        before = self._returned.get(mark.jobs_partition, -math.inf)
        self._returned[mark.jobs_partition] = max(before, mark.time)
        if len(self._returned) >= mark.jobs_partitions:
            self.passed_at = min(self._returned.values())
        if self.passed_at >= self._marked_at:
            self._marks_awaited = 0

    def sent_before(self, time: float, now: float, patience: float) -> Iterator[int]:
        """Those that are due to be sent again. Each repeat of a job waits twice as long."""
        for offset, sent in self._jobs.items():
            if sent.time >= time:
                return
            if now - sent.time >= _backed_off(patience, sent.repeats):
                yield offset


def _backed_off(seconds: float, times: int) -> float:
    return seconds * 2.0 ** min(times, _MOST_DOUBLINGS)
