"""One partition's tasks in the table: what to write, in what order, and how to read it back."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from polyvote_schemas.errors import PipelineError
from polyvote_schemas.work import in_records
from polyvote_streams.agent.table_format import FORMAT, Chunk, Header, Key, decode
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.state import TaskState

_ENTRIES_PER_CHUNK = 256
# A waiting request is held twice, as JSON and as an object of about this size beside its text.
_ENTRY_OVERHEAD_BYTES = 400


@dataclass
class TableWrites:
    """Each group must be durable before the next is written."""

    chunks: dict[bytes, bytes] = field(default_factory=dict)
    headers: dict[bytes, bytes] = field(default_factory=dict)
    deletions: list[bytes] = field(default_factory=list)


class _Span(NamedTuple):
    start: int
    end: int
    weight: int


class Store:
    def __init__(
        self, table: Mapping[bytes, bytes], partition: int, epoch: int, policy: str
    ) -> None:
        self.waiting_bytes = 0
        self._table = table
        self._partition = partition
        self._epoch = epoch
        self._policy = policy
        self._writes = TableWrites()
        self._epochs: dict[str, int] = {}
        self._spans: dict[str, deque[_Span]] = {}

    def take_writes(self) -> TableWrites:
        writes, self._writes = self._writes, TableWrites()
        return writes

    def recover(self, keys: Iterable[Key]) -> Iterator[tuple[str, TaskState, list[Entry]]]:
        """Yield each task as its newest owner left it, and sweep every other key.

        A task with more than its header is copied under this epoch, where a former owner that
        wakes up cannot delete its chunks. An idle one is moved when it is next written.
        """
        keys_by_task: defaultdict[str, set[Key]] = defaultdict(set)
        for key in keys:
            keys_by_task[key.task].add(key)
        for task, found in keys_by_task.items():
            epochs = [key.epoch for key in found if key.chunk is None]
            if len(found) > 1 or not epochs:
                self._writes.deletions += map(bytes, found)
            if epochs:
                self._epochs[task] = max(epochs)
                header = self._header(task)
                waiting = self._waiting(task, header)
                if len(found) > 1:
                    del self._epochs[task]
                    self.save(task, header.state, waiting)
                yield task, header.state, waiting

    def load(self, task: str) -> TaskState:
        return self._header(task).state

    def save(self, task: str, state: TaskState, newest: list[Entry]) -> None:
        """Stage the task's header, after chunks for the `newest` entries that still wait."""
        spans = self._spans.pop(task, None) or deque()
        while spans and spans[0].end <= state.settled:
            finished = spans.popleft()
            self.waiting_bytes -= finished.weight
            self._writes.deletions.append(self._key(task, finished.start))
        start = max(state.accepted - len(newest), state.settled)
        unreported = newest[len(newest) - (state.accepted - start) :]
        for entries in in_records(unreported, _ENTRIES_PER_CHUNK):
            value = msgspec.json.encode(Chunk(FORMAT, entries))
            self._writes.chunks[self._key(task, start)] = value
            weight = 2 * len(value) + _ENTRY_OVERHEAD_BYTES * len(entries)
            spans.append(_Span(start, start + len(entries), weight))
            self.waiting_bytes += weight
            start += len(entries)
        if spans:
            self._spans[task] = spans
        if self._epochs.get(task, self._epoch) != self._epoch:
            self.delete(task)
        self._epochs[task] = self._epoch
        header = Header(FORMAT, self._policy, spans[0].start if spans else start, state)
        self._writes.headers[self._key(task, None)] = msgspec.json.encode(header)

    def delete(self, task: str) -> None:
        """Stage the removal of an idle task."""
        key = Key(self._partition, self._epochs.pop(task), None, task)
        self._writes.deletions.append(bytes(key))

    def _key(self, task: str, chunk: int | None) -> bytes:
        return bytes(Key(self._partition, self._epoch, chunk, task))

    def _header(self, task: str) -> Header:
        key = Key(self._partition, self._epochs[task], None, task)
        staged = self._writes.headers.get(bytes(key))
        return decode(staged or self._table[bytes(key)], Header)

    def _waiting(self, task: str, header: Header) -> list[Entry]:
        entries: list[Entry] = []
        while (start := header.first_chunk + len(entries)) < header.state.accepted:
            value = self._table.get(bytes(Key(self._partition, self._epochs[task], start, task)))
            if value is None:
                raise PipelineError(
                    f"partition {self._partition} of the changelog has lost waiting requests; "
                    "its cleanup.policy must be compact alone"
                )
            entries += decode(value, Chunk).entries
        return entries[header.state.settled - header.first_chunk :]
