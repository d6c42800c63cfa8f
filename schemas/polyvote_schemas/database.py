"""The SQLite file of `[memory]`, which several threads and processes may share."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from polyvote_schemas.errors import StorageError

_WAIT_FOR_WRITERS_SECONDS = 60


class Tables(NamedTuple):
    """One kind of thing that the file holds, with a format version of its own.

    `migrations[n]` are the statements that take it from version n to the next, so the first
    creates it. A release's migrations never change: later ones are appended.
    """

    name: str
    migrations: tuple[tuple[str, ...], ...]


class Database:
    """One connection, which threads use in turn. A transaction that has ended is on the disk."""

    def __init__(self, path: Path, *tables: Tables) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._naming_the_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path, _WAIT_FOR_WRITERS_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.execute("PRAGMA synchronous = FULL")
            # What is forgotten must not linger in free pages.
            self._connection.execute("PRAGMA secure_delete = ON")
        for each in tables:
            self._migrate(each)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._naming_the_file():
            yield self._connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, which an exception undoes."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _migrate(self, tables: Tables) -> None:
        latest = len(tables.migrations)
        with self.writing() as connection:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS formats (name TEXT PRIMARY KEY, version INTEGER)"
            )
            (version,) = connection.execute(
                "SELECT coalesce(max(version), 0) FROM formats WHERE name = ?", (tables.name,)
            ).fetchone()
            if version > latest:
                raise StorageError(
                    f"{self.path}: its {tables.name} are in format {version}, and this release "
                    f"reads up to {latest}; upgrade polyvote"
                )
            for migration in tables.migrations[version:]:
                for statement in migration:
                    connection.execute(statement)
            if version < latest:
                connection.execute("REPLACE INTO formats VALUES (?, ?)", (tables.name, latest))

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StorageError(f"{self.path}: {error}") from error
