"""One partition's copies of the pool in the table.

An agent has one pool for all its partitions. A partition stores a key whenever one of its tasks has
added to it, and a new owner takes the best of the copies that it finds.
"""

from collections.abc import Iterable, Mapping

import msgspec

from polyvote_streams.agent.store import TableWrites
from polyvote_streams.agent.table_format import FORMAT, PoolCopy, decode, pool_key
from polyvote_streams.tasks.pool import MOST_KEYS, Pool, PoolKey


class PoolStore:
    def __init__(self, pool: Pool, table: Mapping[bytes, bytes], partition: int) -> None:
        self._pool = pool
        self._table = table
        self._partition = partition
        # The keys in the table, the one written longest ago first.
        self._stored: dict[bytes, None] = {}

    def recover(self, keys: Iterable[bytes]) -> None:
        for key in keys:
            copy = decode(self._table[key], PoolCopy)
            self._pool.restore(copy.key, copy.pooled)
            self._stored[key] = None

    def save(self, taught: Iterable[PoolKey], writes: TableWrites) -> None:
        for key in taught:
            if pooled := self._pool.get(key):
                written = pool_key(self._partition, key)
                writes.headers[written] = msgspec.json.encode(PoolCopy(FORMAT, key, pooled))
                self._stored.pop(written, None)
                self._stored[written] = None
        while len(self._stored) > MOST_KEYS:
            oldest = next(iter(self._stored))
            del self._stored[oldest]
            writes.deletions.append(oldest)
