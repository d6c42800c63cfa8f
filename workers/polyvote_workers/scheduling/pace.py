"""How long a system takes over a batch, learned from its latest ones."""

import math

# Larger batches decode faster, but a lone request waits behind the one in hand.
_BATCH_SECONDS = 2.0
_FEWEST_CHARACTERS = 1_000
_MOST_CHARACTERS = 1_000_000
_MEMORY = 0.7  # the weight that earlier batches keep at each new one


class Pace:
    """A batch is taken to cost as much as the quickest so far, and more in step with its size."""

    def __init__(self) -> None:
        # The size of the next batch, for an engine that does not set one.
        self.characters = _FEWEST_CHARACTERS
        self._quickest = math.inf
        self._batches = self._size = self._seconds = 0.0

    def seconds_for(self, size: int) -> float:
        if not self._size:
            return 0.0
        beyond_the_quickest = self._seconds - self._quickest * self._batches
        return self._quickest + size * beyond_the_quickest / self._size

    def record(self, size: int, seconds: float) -> None:
        self._quickest = min(self._quickest, seconds)
        self._batches = self._batches * _MEMORY + 1
        self._size = self._size * _MEMORY + size
        self._seconds = self._seconds * _MEMORY + seconds
        # A system that is slow whatever it is given gains nothing from small batches.
        aim = max(_BATCH_SECONDS, 2 * self._quickest)
        fitting = int(size * aim / max(seconds, 0.001))
        # By steps, since a batch that failed at once says nothing of the system's speed.
        most = min(max(2 * size, self.characters), _MOST_CHARACTERS)
        self.characters = max(min(fitting, most), _FEWEST_CHARACTERS)
