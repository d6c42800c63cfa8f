"""Let a coroutine sleep until another thread's future is done, or it is woken."""

import asyncio
import contextlib
from concurrent.futures import Future
from typing import Any


class Waker:
    """Unlike `asyncio.wrap_future`, it never cancels the future, and may outlive its loop."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._event = asyncio.Event()
        self._watched: Future[Any] | None = None

    def wake(self) -> None:
        self._event.set()

    async def sleep(self, until: Future[Any] | None = None, seconds: float | None = None) -> None:
        """This may return early, so look again at what was awaited."""
        if until is not None and until is not self._watched:
            self._watched = until
            until.add_done_callback(self._wake_from_any_thread)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()
        self._event.clear()

    def _wake_from_any_thread(self, _done: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self.wake)
