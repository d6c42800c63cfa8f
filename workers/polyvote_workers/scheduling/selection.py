"""Pick a system's next batch: one input whose turn it is, and those that go best with it.

Two rules alternate. One serves the smallest group, so that a lone request does not wait for a
document. The other serves the groups in rotation, so that none starves. Within a group the earliest
job leads, since results leave in order.
"""

import math
from collections.abc import Collection, Iterator, Sequence

from polyvote_workers.engines.staged import Capacity
from polyvote_workers.scheduling.pace import Pace
from polyvote_workers.scheduling.triage import in_time
from polyvote_workers.scheduling.waiting import WantedInput

# A further attempt has settings of its own. It waits this many batches for others to share them.
_BATCHES_TO_GATHER = 8
# Of `padded_tokens`. Each share reads all the weights again, which smaller ones do not repay.
_SMALLEST_SHARE = 0.28


class Selection:
    def __init__(self, capacity: Capacity) -> None:
        self.pace = Pace()
        self.batches_taken = 0
        self._padded_tokens = capacity.padded_tokens

    def take(
        self, deadlines: dict[WantedInput, float], now: float, shares: int
    ) -> list[WantedInput]:
        """Pick from the waiting inputs, which come with their deadlines.

        `shares` is how many batches could start now, with no other system to use the room.
        """
        self.batches_taken += 1
        due = {wanted: deadline for wanted, deadline in deadlines.items() if deadline < math.inf}
        unhurried = [wanted for wanted in deadlines if wanted not in due]
        hurried = in_time(due, self.pace, now)
        if not (hurried or unhurried):
            # One is tried anyway, or a pace that was once poor would never be measured again.
            hurried = [max(due, key=due.__getitem__)]
        if self.batches_taken % 2:
            leader = min(self._done_gathering(hurried or unhurried), key=_smallest_group_first)
        else:
            leader = min(self._done_gathering(hurried + unhurried), key=_in_rotation)
        for asker in leader.askers:
            asker.group.served_at = self.batches_taken
        peers = hurried if leader in due else unhurried
        peers = [peer for peer in peers if peer.input.settings == leader.input.settings]
        return next(batch for batch in self._batches(peers, shares) if leader in batch)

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

    def _batches(self, waiting: list[WantedInput], shares: int) -> Iterator[list[WantedInput]]:
        if self._padded_tokens is None:
            return _in_order(waiting, self.pace.characters)
        longest_first = sorted(waiting, key=lambda wanted: wanted.input.size, reverse=True)
        return _by_length(longest_first, self._padded_tokens, shares)


def _smallest_group_first(wanted: WantedInput) -> tuple[int, int]:
    return min(len(asker.group.jobs) for asker in wanted.askers), wanted.translations[0].number


def _in_rotation(wanted: WantedInput) -> tuple[int, int]:
    return min(asker.group.served_at for asker in wanted.askers), wanted.translations[0].number


def _in_order(waiting: Collection[WantedInput], characters: int) -> Iterator[list[WantedInput]]:
    batch: list[WantedInput] = []
    size = 0
    for wanted in waiting:
        if size >= characters:
            yield batch
            batch, size = [], 0
        batch.append(wanted)
        size += wanted.input.size
    yield batch


def _by_length(
    longest_first: list[WantedInput], padded_tokens: int, shares: int
) -> Iterator[list[WantedInput]]:
    """Batches of like length. With too little to fill every core, they are made smaller."""
    tokens = _tokens(longest_first)
    share = max(tokens / shares, _SMALLEST_SHARE * padded_tokens)
    start = 0
    while start < len(longest_first):
        fitting = max(padded_tokens // longest_first[start].input.size, 1)
        batch = longest_first[start : start + fitting]
        while len(batch) > 1 and _tokens(batch) > share:
            batch.pop()
        yield batch
        start += len(batch)


def _tokens(batch: Sequence[WantedInput]) -> int:
    return sum(wanted.input.size for wanted in batch)
