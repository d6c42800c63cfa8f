"""Which systems can be asked, and which of their jobs seem lost.

Time here moves only with `tick`. The agent passes the time of a tick that it has read back from
the candidates topic, so an agent that lags, or cannot reach the broker, sees no false silence.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome

# One error may be the text's fault; this many in a row are the system's.
_ERRORS_BEFORE_REST = 3
# Ticks further apart than this mean that the agent, or the broker, was away.
_ABSENCE_SECONDS = 5.0
_IDLE_SECONDS_BEFORE_RESEND = 5.0


@dataclass
class _SystemHealth:
    heard: bool = False
    busy: bool = False
    silent_for: float = 0.0
    idle_for: float = 0.0
    errors_in_a_row: int = 0
    rests_until: float = -math.inf
    # When each unanswered job was sent, by its request's offset; and the latest to be answered.
    unanswered: dict[int, float] = field(default_factory=dict)
    newest_answered: float = -math.inf


class Health:
    def __init__(self, systems: Iterable[str], silence_seconds: float) -> None:
        self._systems = {system: _SystemHealth() for system in systems}
        self._silence_seconds = silence_seconds
        self._now = 0.0
        self._last_tick: float | None = None

    def is_silent(self, system: str) -> bool:
        return self._systems[system].silent_for >= self._silence_seconds

    def is_resting(self, system: str) -> bool:
        return self.is_silent(system) or self._now < self._systems[system].rests_until

    def asked(self, system: str, offset: int) -> None:
        self._systems[system].unanswered[offset] = self._now

    def dismissed(self, system: str, offset: int) -> None:
        self._systems[system].unanswered.pop(offset, None)

    def heard(self, system: str, *, busy: bool) -> None:
        if health := self._systems.get(system):
            health.heard = True
            health.silent_for = 0.0
            if busy:
                health.busy = True

    def answered(self, system: str, offset: int, outcome: Outcome) -> None:
        health = self._systems[system]
        health.newest_answered = max(health.newest_answered, health.unanswered.pop(offset))
        if not isinstance(outcome, Failure):
            health.errors_in_a_row = 0
            health.rests_until = -math.inf
        elif outcome.retryable:
            health.errors_in_a_row += 1
            if health.errors_in_a_row >= _ERRORS_BEFORE_REST:
                health.rests_until = self._now + self._silence_seconds

    def tick(self, time: float) -> None:
        elapsed = 0.0 if self._last_tick is None else max(time - self._last_tick, 0.0)
        self._last_tick = time
        self._now += elapsed
        was_away = elapsed > _ABSENCE_SECONDS
        for health in self._systems.values():
            if health.heard or was_away:
                health.silent_for = 0.0
            else:
                health.silent_for += elapsed
            if health.busy or was_away:
                health.idle_for = 0.0
            else:
                health.idle_for += elapsed
            health.heard = False
            health.busy = False

    def lost_jobs(self) -> Iterator[tuple[str, int]]:
        """Old jobs of a system that has nothing to do, or that has answered far newer ones."""
        patience = min(_IDLE_SECONDS_BEFORE_RESEND, self._silence_seconds)
        for system, health in self._systems.items():
            sent_before = health.newest_answered - self._silence_seconds
            if health.idle_for >= patience and health.silent_for < patience / 2:
                sent_before = self._now - patience
            for offset, sent_at in list(health.unanswered.items()):
                if sent_at <= sent_before:
                    yield system, offset
