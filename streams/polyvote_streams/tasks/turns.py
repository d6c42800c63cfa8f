"""Share out an agent's time among tasks, so that a heavy one holds up no other for long.

- A turn reads, looks ahead at, opens, reviews or settles one request. Its work is estimated from
  the size of the texts, in units of about a microsecond, so no clock is read.
- A step takes turns while they fit its `Budget`. One that is larger has a step to itself.
- The next turn is the one that would end first if all the waiting tasks shared the processor
  evenly. So light turns overtake heavy ones, and none is put off for ever.
- A task takes a few light turns in a row, since queueing for each would cost as much as they do.
"""

import heapq

_STEP_WORK = 300_000
_TURN_WORK = 100
_WORK_IN_A_ROW = 5000
_WORK_PER_CHARACTER = {"text": 1, "html": 5}


def work_of(text: str, format: str) -> int:
    return len(text) * _WORK_PER_CHARACTER[format]


class Budget:
    """The work that one step may do, on all partitions together."""

    def __init__(self, most: float = _STEP_WORK) -> None:
        self.spent = 0
        self._most = most

    def allows(self, work: int) -> bool:
        return self.spent == 0 or self.spent + work <= self._most


class Turns:
    """The tasks that have work to do. Each waits for one turn at a time."""

    def __init__(self) -> None:
        self._queue: list[tuple[float, str]] = []
        self._waiting: set[str] = set()
        # The work that each would have had by now, if all shared evenly.
        self._share = 0.0
        self._work_in_a_row = 0

    def __len__(self) -> int:
        return len(self._queue)

    def __contains__(self, task: str) -> bool:
        return task in self._waiting

    @property
    def first(self) -> str | None:
        return self._queue[0][1] if self._queue else None

    def add(self, task: str, work: int) -> None:
        self._waiting.add(task)
        heapq.heappush(self._queue, (self._share + work + _TURN_WORK, task))

    def take(self, work: int, budget: Budget) -> bool:
        """Give the first task its turn, if the budget allows this much work."""
        work += _TURN_WORK
        if not budget.allows(work):
            return False
        _, task = heapq.heappop(self._queue)
        self._waiting.remove(task)
        self._work_in_a_row = 0
        self._count(work, budget)
        return True

    def take_another(self, work: int, budget: Budget) -> bool:
        """Give the same task one more turn, if it is light enough."""
        work += _TURN_WORK
        if self._work_in_a_row + work > _WORK_IN_A_ROW or not budget.allows(work):
            return False
        self._count(work, budget)
        return True

    def _count(self, work: int, budget: Budget) -> None:
        budget.spent += work
        self._work_in_a_row += work
        self._share += work / (len(self._queue) + 1)
