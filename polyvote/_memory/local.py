"""The memory in the file of `[memory]`, which the embedded runner reads."""

from pathlib import Path

from polyvote._memory.memory import Memory
from polyvote_streams.memory.index import Changes, Index


class LocalMemory(Memory):
    def __init__(self, path: Path) -> None:
        self._index = Index(path)

    @property
    def index(self) -> Index:
        return self._index

    def close(self) -> None:
        self._index.close()

    def _apply(self, changes: Changes) -> None:
        self._index.apply(changes)
