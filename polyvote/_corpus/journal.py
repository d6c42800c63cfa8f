"""The output of a back-translation, which is also the checkpoint that it resumes from."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import filelock

from polyvote._corpus.back_translation import BackTranslation
from polyvote._corpus.documents import digest
from polyvote._corpus.pairs import one_line
from polyvote._corpus.tsv import cells_of, row
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair


class Journal:
    """The output: rows of a translation, its original and the system, under a header."""

    def __init__(self, file: BinaryIO, pair: Pair, systems: Collection[str]) -> None:
        self._file = file
        self._seen: set[bytes] = set()
        self.resumed = self._read_back(row(pair.target, pair.source, "system"), systems)

    def missing(self, lines: Iterable[str]) -> Iterator[str]:
        """The lines that have no row yet, each once."""
        for text in map(one_line, lines):
            text_digest = digest(text)
            if text and text_digest not in self._seen:
                self._seen.add(text_digest)
                yield text

    def add(self, made: BackTranslation) -> None:
        self._file.write(row(made.translation, made.original, made.system))
        self._file.flush()

    def _read_back(self, header: bytes, systems: Collection[str]) -> int:
        """Check and count the rows that earlier runs wrote. A new file gets its header."""
        self._file.seek(0)
        first = self._file.readline(len(header))
        if not first:
            self._file.write(header)
        elif first != header:
            raise self._refusal("exists, and is not a back-translation between these languages")
        self._file.seek(len(header))
        for line in iter(self._file.readline, b""):
            if not line.endswith(b"\n"):  # A crash cut it short.
                self._file.seek(-len(line), os.SEEK_CUR)
                self._file.truncate()
                break
            cells = cells_of(line[:-1].decode(errors="replace"))
            if len(cells) != 3:
                raise self._refusal("has a row that is not a translation, a text and a system")
            _, original, system = cells
            if system not in systems:
                raise self._refusal(f"has rows made by another system, {system[:64]!r}")
            self._seen.add(digest(original))
        return len(self._seen)

    def _refusal(self, cause: str) -> UsageError:
        return UsageError(f"{self._file.name}: {cause}; choose another output or remove it")


@contextmanager
def open_journal(path: Path, pair: Pair, systems: Collection[str]) -> Iterator[Journal]:
    """Open the output to add to it, and keep other runs out meanwhile."""
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise UsageError(f"{path}: the output must be a file, since a run resumes from it")
    try:
        file = path.open("a+b")
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from error
    try:
        with file, filelock.FileLock(path.with_name(f".{path.name[:200]}.lock"), timeout=0):
            yield Journal(file, pair, systems)
    except filelock.Timeout as error:
        raise UsageError(f"{path}: another run is writing it") from error
