"""Where the agent stands in the group's latest rebalance. It does no I/O.

    state        event               next state
    UNASSIGNED   assigned            RECOVERING
    RECOVERING   recovered           RECOVERED
    RECOVERED    take_over_began     TAKING_OVER
    TAKING_OVER  take_over_done      OWNING
    TAKING_OVER  take_over_refused   RECOVERED
    any          revoked             UNASSIGNED

- Records are stepped, and inputs are opened, only in OWNING.
- An event that is not listed for a state is ignored. It is the late end of a recovery or a
  take-over that belongs to an earlier assignment.
- Faust counts a new rebalance on its consumer's thread, some time before it can tell the agent
  that its partitions are revoked. The state is UNASSIGNED from the moment of that count, so look
  at it again after every `await`.
"""

from collections.abc import Callable
from enum import Enum, auto


class RebalanceState(Enum):
    UNASSIGNED = auto()
    RECOVERING = auto()  # Faust reads the changelog into the table
    RECOVERED = auto()  # the table is whole, and the inputs have been sought
    TAKING_OVER = auto()  # the agent claims the partitions, and loads their tasks
    OWNING = auto()


class Rebalance:
    def __init__(self, count_rebalances: Callable[[], int]) -> None:
        """`count_rebalances` returns how many have begun so far."""
        self._count_rebalances = count_rebalances
        self._count_when_assigned: int | None = None
        self._state = RebalanceState.UNASSIGNED

    @property
    def state(self) -> RebalanceState:
        if self._count_rebalances() != self._count_when_assigned:
            return RebalanceState.UNASSIGNED
        return self._state

    def assigned(self) -> None:
        if self.state is RebalanceState.UNASSIGNED:
            self._count_when_assigned = self._count_rebalances()
            self._state = RebalanceState.RECOVERING

    def recovered(self) -> None:
        self._move(RebalanceState.RECOVERING, RebalanceState.RECOVERED)

    def take_over_began(self) -> None:
        self._move(RebalanceState.RECOVERED, RebalanceState.TAKING_OVER)

    def take_over_done(self) -> None:
        self._move(RebalanceState.TAKING_OVER, RebalanceState.OWNING)

    def take_over_refused(self) -> None:
        self._move(RebalanceState.TAKING_OVER, RebalanceState.RECOVERED)

    def revoked(self) -> None:
        self._state = RebalanceState.UNASSIGNED

    def _move(self, before: RebalanceState, after: RebalanceState) -> None:
        if self.state is before:
            self._state = after
