"""Say what is held, and what for: in the log and in metrics, in both runners."""

import logging
import math
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from prometheus_client import Gauge

from polyvote_streams.metrics import PAIRS_SHOWN_UNUSED
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.rules import Rules

_log = logging.getLogger("polyvote")
_REQUESTS = Gauge(
    "polyvote_held_requests", "Requests that wait out an outage, or behind one that does.", ["pair"]
)
_SECONDS = Gauge("polyvote_held_seconds", "The longest that a held request has waited.", ["pair"])
# One failure that is mended by the next try is not worth a line.
_SECONDS_BEFORE_FIRST_LINE = 1.0
_SECONDS_BETWEEN_LINES = 30.0
_SECONDS_BETWEEN_UPDATES = 0.25


class HoldReport:
    def __init__(self, rules: Rules) -> None:
        self._pairs = set(map(str, islice(rules.systems_by_pair, PAIRS_SHOWN_UNUSED)))
        self._logged_at = self._updated_at = -math.inf
        self._is_holding = False
        for pair in self._pairs:
            _REQUESTS.labels(pair)
            _SECONDS.labels(pair)

    def update(self, dispatchers: Iterable[Dispatcher], now: float) -> None:
        holding = [each for each in dispatchers if each.holding.held]
        if not (holding or self._is_holding):
            return
        if holding and now - self._updated_at < _SECONDS_BETWEEN_UPDATES:
            return
        self._is_holding, self._updated_at = bool(holding), now
        requests: Counter[str] = Counter()
        seconds: dict[str, float] = {}
        causes: dict[str, str | None] = {}
        ends_at = math.inf
        for dispatcher in holding:
            tasks, systems = set(), set[str]()
            # By offset, since a round's requests may fail in any order.
            for _, held in sorted(dispatcher.holding.held.items()):
                pair = str(held.pending.pair)
                if held.pending.task not in tasks:
                    tasks.add(held.pending.task)
                    requests[pair] += held.state.accepted - held.pending.place
                seconds[pair] = max(seconds.get(pair, 0), now - held.since)
                systems |= held.systems
                ends_at = min(ends_at, held.ends_at)
            causes |= {system: dispatcher.health.cause(system) for system in systems}
        self._pairs.update(seconds)
        for pair in self._pairs:
            _REQUESTS.labels(pair).set(requests[pair])
            _SECONDS.labels(pair).set(seconds.get(pair, 0))
        longest = max(seconds.values(), default=0)
        # Only codes, since a failure's message may quote a text.
        down = ", ".join(f"{name} ({cause})" for name, cause in sorted(causes.items()) if cause)
        is_due = now - self._logged_at >= _SECONDS_BETWEEN_LINES
        if down and is_due and longest >= _SECONDS_BEFORE_FIRST_LINE:
            self._logged_at = now
            _log.warning(
                "waiting for %s: %d held for %.0f s, and for up to %.0f s more (hold_seconds)",
                *(down, requests.total(), longest, max(ends_at - now, 0)),
            )
