"""Find the memory that a command is to use."""

from pathlib import Path

from polyvote._kafka.admin import administer
from polyvote._memory.local import LocalMemory
from polyvote._memory.memory import Memory
from polyvote._memory.shared import SharedMemory
from polyvote._memory.topic_copy import copy_path
from polyvote_schemas import ecosystem
from polyvote_schemas.connection import Connection


def open_memory(
    settings: ecosystem.MemorySettings | None, connection: Connection | None
) -> Memory | None:
    """The pipeline's memory, or with no `connection` the ecosystem's own. None if there is none."""
    if connection is None:
        return LocalMemory(Path(settings.path)) if settings else None
    with administer(connection) as admin:
        if connection.memory not in admin.partition_counts():
            return None
    return SharedMemory(connection, copy_path(settings.path, connection) if settings else None)
