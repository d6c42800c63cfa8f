"""Take what an iterable has ready, so that a slow asynchronous one holds up no result."""

import asyncio
import itertools
from collections.abc import AsyncIterable, Iterable, Iterator
from typing import Generic, TypeVar

from polyvote._runners.waker import Waker

_Item = TypeVar("_Item")


class Inflow(Generic[_Item]):
    """Reads an asynchronous iterable up to `ahead` items ahead, and wakes at any news."""

    def __init__(
        self, items: Iterable[_Item] | AsyncIterable[_Item], ahead: int, waker: Waker
    ) -> None:
        # What the iterable raised. The items before it are still given.
        self.error: Exception | None = None
        self._waker = waker
        self._is_spent = False
        self._ready: asyncio.Queue[_Item] = asyncio.Queue(ahead)
        self._unread: Iterator[_Item] = iter(())
        self._reading: asyncio.Task[None] | None = None
        if isinstance(items, AsyncIterable):
            self._reading = asyncio.create_task(self._read(items))
        else:
            self._unread = iter(items)

    @property
    def has_ended(self) -> bool:
        return self._is_spent and self._ready.empty()

    def take(self, most: int) -> list[_Item]:
        taken = [self._ready.get_nowait() for _ in range(min(most, self._ready.qsize()))]
        if self._reading is None and not self._is_spent:
            try:
                for item in itertools.islice(self._unread, most):
                    taken.append(item)
            except Exception as error:
                self.error = error
            self._is_spent = len(taken) < most
        return taken

    def close(self) -> None:
        """Give nothing more."""
        if self._reading is not None:
            self._reading.cancel()
        self._is_spent = True
        self._ready = asyncio.Queue()

    async def _read(self, items: AsyncIterable[_Item]) -> None:
        try:
            async for item in items:
                await self._ready.put(item)
                self._waker.wake()
        except Exception as error:
            self.error = error
        self._is_spent = True
        self._waker.wake()
