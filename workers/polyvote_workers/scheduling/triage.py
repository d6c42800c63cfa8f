"""Which inputs with deadlines to decode, so that overload fails some of them and not all.

Served as they came, each would reach the front of a long queue just too late.
"""

from collections.abc import Mapping

from polyvote_workers.scheduling.pace import Pace
from polyvote_workers.scheduling.waiting import WantedInput


def in_time(deadlines: Mapping[WantedInput, float], pace: Pace, now: float) -> list[WantedInput]:
    """The most inputs, from the latest deadline back, that can all be decoded before any one's."""
    latest_first = sorted(deadlines, key=deadlines.__getitem__, reverse=True)
    size = 0
    for count, wanted in enumerate(latest_first):
        size += wanted.input.size
        if now + pace.seconds_for(size) > deadlines[wanted]:
            return latest_first[:count]
    return latest_first
