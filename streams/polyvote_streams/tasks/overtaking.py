"""When a task's request may be opened before its round, or leave before those in front of it.

- A request with a deadline waits for its round for only a share of its time. Then it takes the
  beliefs and the turns that there are.
- After that share it also overtakes a request that is held in an outage: all before it are opened,
  and its result leaves before theirs. Otherwise it would be late by as much as the hold.
- A request with a `lane` waits for no request of another lane. It is opened at once behind those,
  and its result leaves as soon as its vote is over. It is still settled, and teaches, in its order.
"""

import math
from collections import deque
from heapq import heappop, heappush

from polyvote_schemas import limits
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.pending import Pending

# The share of the time to its deadline for which a request waits its turn.
PATIENCE = 0.25
# An open vote takes memory, so a deadline opens no longer backlog than this.
_MOST_QUEUED_TO_OVERTAKE = 10_000

# A heap of requests that would overtake a held one, as their time to do so and their place.
_Hurried = list[tuple[float, int]]


class Overtaking:
    """It reads the task's own lines of `opened` and `queued` requests, and changes neither."""

    def __init__(self, opened: deque[Pending], queued: deque[Pending]) -> None:
        self._opened = opened
        self._queued = queued
        # Requests with a lane whose votes are over.
        self._to_leave: deque[Pending] = deque()
        # The last place whose lane is not that of the unsettled entry before it.
        self._lane_changed_at = -1
        self._hurried_to_open: _Hurried = []
        self._hurried_to_leave: _Hurried = []

    def arriving(self, pending: Pending) -> None:
        """Call this before it is queued."""
        entry, before = pending.entry, self._queued or self._opened
        if entry.lane and before and before[-1].entry.lane != entry.lane:
            self._lane_changed_at = pending.place
        if _may_overtake(entry) and len(self._queued) < _MOST_QUEUED_TO_OVERTAKE:
            heappush(self._hurried_to_open, (_patient_until(entry), pending.place))

    def opened(self, place: int) -> None:
        _drop_before(place + 1, self._hurried_to_open)

    def decided(self, pending: Pending) -> None:
        if pending.entry.lane:
            self._to_leave.append(pending)
        elif _may_overtake(pending.entry):
            heappush(self._hurried_to_leave, (_patient_until(pending.entry), pending.place))

    def settled(self, place: int) -> None:
        self._forget_before(place + 1)

    @property
    def impatient_at(self) -> float:
        """When a request will next wait for those before it no longer."""
        return min(self.opens_at, self._overtakes_at(self._hurried_to_leave))

    @property
    def opens_at(self) -> float:
        """When the next queued request will wait for its round no longer."""
        if not self._queued:
            return math.inf
        entry = self._queued[0].entry
        is_behind_a_stranger = (
            entry.lane and self._opened and self._opened[0].entry.lane != entry.lane
        )
        if is_behind_a_stranger or self._queued[0].place <= self._lane_changed_at:
            return entry.received_at
        overtaken_at = self._overtakes_at(self._hurried_to_open)
        if len(self._opened) >= limits.WINDOW:
            return overtaken_at
        return min(_patient_until(entry), overtaken_at)

    def next_to_leave(self, now: float) -> Pending | None:
        if self._to_leave:
            return self._to_leave[0]
        if self._overtakes_at(self._hurried_to_leave) <= now:
            return self._opened_at(self._hurried_to_leave[0][1])
        return None

    def take_next_to_leave(self) -> Pending:
        if self._to_leave:
            pending = self._to_leave.popleft()
        else:
            pending = self._opened_at(heappop(self._hurried_to_leave)[1])
        self._forget_before(self._opened[0].place)
        return pending

    def _opened_at(self, place: int) -> Pending:
        return self._opened[place - self._opened[0].place]

    def _overtakes_at(self, hurried: _Hurried) -> float:
        first = self._opened[0].election if hurried and self._opened else None
        return hurried[0][0] if first and first.is_held else math.inf

    def _forget_before(self, place: int) -> None:
        while self._to_leave and self._to_leave[0].place < place:
            self._to_leave.popleft()
        _drop_before(place, self._hurried_to_leave)


def _patient_until(entry: Entry) -> float:
    if entry.deadline is None:
        return math.inf
    return entry.received_at + PATIENCE * (entry.deadline - entry.received_at)


def _may_overtake(entry: Entry) -> bool:
    """Feedback has no result to be late with, and a lane waits for no stranger anyway."""
    return entry.deadline is not None and entry.translation is None and not entry.lane


def _drop_before(place: int, hurried: _Hurried) -> None:
    """Only from the top, so the rest are dropped as they come up."""
    while hurried and hurried[0][1] < place:
        heappop(hurried)
