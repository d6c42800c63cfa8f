"""A system's waiting inputs, and its next batch: one whose turn it is, and those that suit it.

Two rules alternate. One serves the smallest group, so that a lone request does not wait for a
document. The other serves the groups in rotation, so that none starves.

Within a group, a model takes the longest input first. The group then ends with quick batches, so no
core waits long for another, and the tasks in it go on to their next rounds together. Any other
engine takes the earliest job first, since results leave in order.

The inputs are kept in the order in which batches are cut. Picking one looks at each group's first,
and at those with a deadline or on a further attempt, but not at the rest of a backlog.
"""

import heapq
import math
from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from polyvote_workers.engines.engine import Capacity
from polyvote_workers.scheduling.pace import Pace
from polyvote_workers.scheduling.waiting import TURNS, JobGroup, Queued, WantedInput

# A further attempt has settings of its own. It waits this many batches for others to share them.
_BATCHES_TO_GATHER = 8
# Of a full batch. Each share reads all the weights again, which smaller ones do not repay.
_SMALLEST_SHARE = 0.28

_SIZE = attrgetter("input.size")
_RANK = attrgetter("rank")


def _earliest_job_first(wanted: WantedInput) -> tuple[int, int]:
    return wanted.translations[0].number, wanted.number


def _longest_first(wanted: WantedInput) -> tuple[int, int]:
    return -wanted.input.size, wanted.number


@dataclass
class _Peers:
    """Inputs that may share a batch, in the order in which batches are cut, and their size."""

    inputs: list[WantedInput] = field(default_factory=list)
    size: int = 0


class Selection:
    def __init__(self, capacity: Capacity) -> None:
        self.pace = Pace()
        self.batches_taken = 0
        self._capacity = capacity
        self._rank_of = _longest_first if capacity.tokens else _earliest_job_first
        self.clear()

    def clear(self) -> None:
        # Each waiting input is in one of these two. Those in a hurry have a deadline.
        self._hurried: dict[WantedInput, None] = {}
        self._unhurried: dict[object, _Peers] = {}  # by their settings
        # Those of the unhurried that may lead a batch. A group's are a heap, from which one that
        # has left is dropped only when it comes to the top.
        self._further_attempts: dict[WantedInput, None] = {}
        self._lines: dict[JobGroup, list[tuple[tuple[int, int], WantedInput]]] = {}

    @property
    def has_a_full_batch(self) -> bool:
        """Whether waiting for more inputs could not make the next batch larger."""
        full = self._capacity.tokens or self.pace.characters
        return any(peers.size >= full for peers in self._unhurried.values())

    def add(self, wanted: WantedInput, askers: Sequence[Queued]) -> None:
        """Let the input wait for these jobs, besides any that it is waiting for already."""
        deadline = max(asker.job.deadline or math.inf for asker in askers)
        if wanted.is_waiting:
            if wanted.deadline == math.inf:
                self._line_up(wanted, askers)
                return
            deadline = max(deadline, wanted.deadline)
        wanted.is_waiting, wanted.deadline, wanted.rank = True, deadline, self._rank_of(wanted)
        if deadline < math.inf:
            self._hurried[wanted] = None
            return
        self._hurried.pop(wanted, None)
        peers = self._unhurried.setdefault(wanted.input.settings, _Peers())
        insort(peers.inputs, wanted, key=_RANK)
        peers.size += wanted.input.size
        self._line_up(wanted, wanted.askers)

    def _line_up(self, wanted: WantedInput, askers: Sequence[Queued]) -> None:
        if wanted.input.attempt:
            self._further_attempts[wanted] = None
            return
        place = wanted.rank, wanted
        for asker in askers:
            heapq.heappush(self._lines.setdefault(asker.group, []), place)

    def take(self, now: float, shares: int) -> list[WantedInput]:
        """`shares` is how many batches could start now, with no other system to use the room."""
        self.batches_taken += 1
        unhurried = [*self._firsts_in_line(), *self._further_attempts]
        hurried = self.pace.in_time(self._hurried, now)
        if not (hurried or unhurried):
            # One is tried anyway, or a pace that was once poor would never be measured again.
            hurried = [max(self._hurried, key=attrgetter("deadline"))]
        if self.batches_taken % 2:
            leader = min(self._done_gathering(hurried or unhurried), key=_smallest_group_first)
        else:
            leader = min(self._done_gathering(hurried + unhurried), key=_in_rotation)
        turn = next(TURNS)
        for asker in leader.askers:
            asker.group.served_at = turn

        settings = leader.input.settings
        if leader in self._hurried:
            alike = [wanted for wanted in hurried if wanted.input.settings == settings]
            peers = _Peers(sorted(alike, key=_RANK), _size(alike))
        else:
            peers = self._unhurried[settings]
        batch = self._cut_out(peers, leader, shares)
        for wanted in batch:
            wanted.is_waiting = False
            self._hurried.pop(wanted, None)
            self._further_attempts.pop(wanted, None)
        if not any(peers.inputs for peers in self._unhurried.values()):
            # So that an idle system keeps no text.
            self._lines.clear()
        return batch

    def _firsts_in_line(self) -> list[WantedInput]:
        for line in self._lines.values():
            while line and not line[0][-1].is_waiting:
                heapq.heappop(line)
        self._lines = {group: line for group, line in self._lines.items() if line}
        return [line[0][-1] for line in self._lines.values()]

    def _done_gathering(self, waiting: list[WantedInput]) -> list[WantedInput]:
        ready = [
            wanted
            for wanted in waiting
            if not wanted.input.attempt or self.batches_taken - wanted.since > _BATCHES_TO_GATHER
        ]
        if ready:
            return ready
        earliest_attempt = min(wanted.input.attempt for wanted in waiting)
        return [wanted for wanted in waiting if wanted.input.attempt == earliest_attempt]

    def _cut_out(self, peers: _Peers, leader: WantedInput, shares: int) -> list[WantedInput]:
        place = bisect_left(peers.inputs, leader.rank, key=_RANK)
        if full := self._capacity.tokens:
            # A small load is shared out, so that it still fills every core.
            share = max(peers.size / shares, _SMALLEST_SHARE * full) if shares > 1 else full
            stretch = _of_like_length(peers.inputs, place, int(min(share, full)))
        else:
            stretch = _from_the_leader(peers.inputs, place, self.pace.characters)
        batch = peers.inputs[stretch]
        del peers.inputs[stretch]
        peers.size -= _size(batch)
        return batch


def _smallest_group_first(wanted: WantedInput) -> tuple[int, int]:
    return min(len(asker.group.jobs) for asker in wanted.askers), wanted.translations[0].number


def _in_rotation(wanted: WantedInput) -> tuple[int, int]:
    return min(asker.group.served_at for asker in wanted.askers), wanted.translations[0].number


def _from_the_leader(in_order: list[WantedInput], leader: int, characters: int) -> slice:
    """The leader and those after it, and then those before it while there is room."""
    start = end = leader
    size = 0
    while size < characters and end < len(in_order):
        size += in_order[end].input.size
        end += 1
    while size < characters and start > 0:
        start -= 1
        size += in_order[start].input.size
    return slice(start, end)


def _of_like_length(longest_first: list[WantedInput], leader: int, tokens: int) -> slice:
    """The leader's batch when all are cut from the longest down, which leaves no odd remnants."""
    start = end = 0
    while end <= leader:
        start = end
        end = start + max(tokens // longest_first[start].input.size, 1)
    return slice(start, end)


def _size(inputs: Iterable[WantedInput]) -> int:
    return sum(map(_SIZE, inputs))
