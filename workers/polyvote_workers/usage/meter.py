"""Count one system's calls, and refuse further ones once the day's budget is spent.

A call is counted before it is made, with its characters, so that no crash hides it. Its tokens are
added when it ends. Every method may wait for a disk or a broker: keep them off an event loop.
"""

import logging
import math
import threading
from collections.abc import Callable
from typing import NamedTuple

from polyvote_schemas.ecosystem import Price
from polyvote_schemas.errors import PolyvoteError
from polyvote_schemas.messages import Failure
from polyvote_workers import metrics
from polyvote_workers.usage.store import Usage, UsageStore, utc_day

_log = logging.getLogger(__name__)
_BYTES_PER_TOKEN = 4
# Sums of floats may fall just short of a budget that they have in truth reached.
_ROUNDING = 1e-9


def estimated_tokens(text: str) -> int:
    """For a system that does not say how many it took."""
    return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)


class Call(NamedTuple):
    """What `Meter.begin` has counted, and on which day."""

    day: str
    calls: int
    characters: int


class Meter:
    """With no `store`, it only keeps the metrics.

    `exchange` brings the store and those of other replicas up to date with each other.
    """

    def __init__(
        self,
        system: str,
        price: Price | None = None,
        budget: float | None = None,
        store: UsageStore | None = None,
        exchange: Callable[[], None] = lambda: None,
    ) -> None:
        self._system = system
        self._price = price or Price()
        self._budget = budget
        self._store = store
        self._exchange = exchange
        self._admitting = threading.Lock()
        self._warned: set[str] = set()
        self._calls = metrics.CALLS.labels(system)
        self._cache_hits = metrics.CACHE_HITS.labels(system)
        self._spent = metrics.SPENT.labels(system)

    def begin(self, characters: int, calls: int = 1) -> Call | Failure:
        """Count a call that is about to be made, or say why it must not be."""
        call = Call(utc_day(), calls, characters)
        usage = Usage(calls, characters=characters, money=self._money(characters))
        if self._budget is None or self._store is None:
            self._add(call.day, usage)
            return call
        try:
            with self._admitting:
                self._exchange()
                if self._store.spent(call.day, self._system) >= self._budget * (1 - _ROUNDING):
                    return self._over_budget(call.day)
                self._store.add(call.day, self._system, usage)
                self._exchange()
        except PolyvoteError as error:
            message = f"{self._system} is not asked while its spending cannot be counted: {error}"
            self._warn_once(message)
            return Failure("unavailable", message, retryable=True)
        return call

    def end(self, call: Call, input_tokens: int = 0, output_tokens: int = 0) -> None:
        """The call was charged for, or may have been."""
        self._calls.inc(call.calls)
        self._spent.inc(self._money(call.characters, input_tokens, output_tokens))
        if input_tokens or output_tokens:
            money = self._money(0, input_tokens, output_tokens)
            usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens, money=money)
            self._add(call.day, usage)

    def cancel(self, call: Call) -> None:
        """The service was not reached, or turned the call down, so it cost nothing."""
        money = self._money(call.characters)
        self._add(call.day, Usage(-call.calls, characters=-call.characters, money=-money))

    def count_cache_hits(self, hits: int) -> None:
        self._cache_hits.inc(hits)
        self._add(utc_day(), Usage(cache_hits=hits))

    def _money(self, characters: int, input_tokens: int = 0, output_tokens: int = 0) -> float:
        millionths = (
            characters * self._price.million_characters
            + input_tokens * self._price.million_input_tokens
            + output_tokens * self._price.million_output_tokens
        )
        return millionths / 1e6

    def _add(self, day: str, usage: Usage) -> None:
        """A count that cannot be kept must not cost the translation that it was for."""
        if self._store is None:
            return
        try:
            self._store.add(day, self._system, usage)
            if usage.money and self._budget is not None:
                self._exchange()
        except PolyvoteError as error:
            self._warn_once(f"the usage of {self._system} cannot be counted: {error}")

    def _over_budget(self, day: str) -> Failure:
        message = (
            f"{self._system} has spent its budget_per_day of {self._budget:g} for {day}, "
            "and is not asked again before 00:00 UTC"
        )
        self._warn_once(message)
        return Failure("over_budget", message, retryable=True)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            _log.warning("%s", message)
