"""When a service may next be called: by its limit a minute, and by the pause that it asked for."""

import math
from collections import deque

# The service counts a request a little later than it was sent.
_MINUTE = 61.0


class Allowance:
    def __init__(self, per_minute: int | None) -> None:
        self.paused_until = -math.inf
        self._per_minute = per_minute
        self._sent_at: deque[float] = deque(maxlen=per_minute or 0)

    def pause_until(self, time: float) -> None:
        self.paused_until = max(self.paused_until, time)

    def free_at(self, requests: int) -> float:
        """When so many requests may be sent. They must be no more than the limit."""
        excess = len(self._sent_at) + requests - (self._per_minute or math.inf)
        if excess <= 0:
            return self.paused_until
        return max(self.paused_until, self._sent_at[int(excess) - 1] + _MINUTE)

    def spend(self, requests: int, now: float) -> None:
        self._sent_at.extend([now] * requests)
