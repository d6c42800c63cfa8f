"""Translated files, kept in memory for a while under names that cannot be guessed."""

import asyncio
import secrets
from typing import NamedTuple

KEPT_SECONDS = 30 * 60  # as long as LibreTranslate keeps them
KEPT_BYTES = 256 * 2**20
KEPT_FILES = 1000


class Download(NamedTuple):
    name: str
    content: bytes


class Downloads:
    """When there is no more room, the oldest go first."""

    def __init__(self, seconds: float = KEPT_SECONDS, most_bytes: int = KEPT_BYTES) -> None:
        self._seconds = seconds
        self._most_bytes = most_bytes
        self._by_id: dict[str, Download] = {}
        self._expiries: dict[str, asyncio.TimerHandle] = {}

    def add(self, download: Download) -> str:
        """Keep the file, and return its id."""
        while self._by_id and not self._has_room_for(download):
            self._drop(next(iter(self._by_id)))
        id = secrets.token_hex(16)
        self._by_id[id] = download
        self._expiries[id] = asyncio.get_running_loop().call_later(self._seconds, self._drop, id)
        return id

    def get(self, id: str) -> Download | None:
        return self._by_id.get(id)

    def _has_room_for(self, download: Download) -> bool:
        size = sum(len(each.content) for each in [*self._by_id.values(), download])
        return size <= self._most_bytes and len(self._by_id) < KEPT_FILES

    def _drop(self, id: str) -> None:
        del self._by_id[id]
        self._expiries.pop(id).cancel()
