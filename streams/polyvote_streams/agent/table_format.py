"""How tasks are laid out in the table. Stored by users: change it only with a migration."""

from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct, field

from polyvote_schemas.errors import PipelineError
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.pool import Pooled, PoolKey
from polyvote_streams.tasks.state import TaskState

# 2 added the pool, and fields with defaults. So a value of format 1 is read as it is.
FORMAT = 2
_HEADER = b"header"
_POOL = b"pool"


class TaskKey(NamedTuple):
    """`PARTITION/EPOCH/header/TASK`, or with a chunk's first sequence number for `header`.

    The epoch is the offset of its owner's claim, so an old owner cannot touch a new one's keys.
    """

    partition: int
    epoch: int
    chunk: int | None
    task: str

    def __bytes__(self) -> bytes:
        slot = _HEADER if self.chunk is None else b"%d" % self.chunk
        return b"%d/%d/%b/%b" % (self.partition, self.epoch, slot, self.task.encode())

    @classmethod
    def parse(cls, key: bytes) -> "TaskKey":
        partition, epoch, slot, task = key.split(b"/", 3)
        chunk = None if slot == _HEADER else int(slot)
        return cls(int(partition), int(epoch), chunk, task.decode())


def claim_key(partition: int) -> bytes:
    return b"%d/claim" % partition


def progress_key(partition: int) -> bytes:
    return b"%d/progress" % partition


def is_claim(key: bytes) -> bool:
    """Whether the key is a partition's own: its claim, or its progress."""
    return key.count(b"/") == 1


def pool_key(partition: int, key: PoolKey) -> bytes:
    """`PARTITION/pool/KEY`. It has no epoch: an old owner's stale copy would do no harm."""
    return b"%d/%b/%b" % (partition, _POOL, msgspec.json.encode(key))


def is_pool_key(key: bytes) -> bool:
    return key.split(b"/", 2)[1] == _POOL


def is_task_key(key: bytes) -> bool:
    return not (is_claim(key) or is_pool_key(key))


def partition_of(key: bytes) -> int:
    return int(key.partition(b"/")[0])


class Versioned(Struct):
    format: int


class Header(Versioned):
    """A task's commit point. Its chunks run from `first_chunk`, end to end, to `accepted`."""

    policy: str
    first_chunk: int
    state: TaskState = field(name="memory")


class Chunk(Versioned):
    """Consecutive waiting requests. Written once, and deleted when all are settled."""

    entries: list[Entry]


class Progress(Versioned):
    """A copy of the committed offset of the requests, in case the group loses it."""

    requests: int
    time: float


class PoolCopy(Versioned):
    """One key of the pool, as it was when a task of this partition last added to it."""

    key: PoolKey
    pooled: Pooled


_Versioned = TypeVar("_Versioned", bound=Versioned)


def decode(value: bytes, kind: type[_Versioned]) -> _Versioned:
    written = msgspec.json.decode(value, type=Versioned).format
    if written > FORMAT:
        raise PipelineError(
            f"the changelog holds format {written}, from a later polyvote; this one reads {FORMAT}"
        )
    return msgspec.json.decode(value, type=kind)
