"""Find the memory that a command is to use."""

from pathlib import Path

from polyvote._memory.local import LocalMemory
from polyvote._memory.memory import Memory
from polyvote_schemas.connection import Connection
from polyvote_schemas.ecosystem_file import load_ecosystem


def open_memory(ecosystem: Path, connection: Connection | None = None) -> Memory | None:
    """The pipeline's memory, or with no `connection` the ecosystem's own. None if there is none."""
    settings = load_ecosystem(ecosystem).memory if ecosystem.exists() else None
    if connection is not None:
        return None
    return LocalMemory(Path(settings.path)) if settings else None
