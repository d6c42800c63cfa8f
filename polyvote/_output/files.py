"""Write a command's output to standard output, or whole to a file."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from polyvote_schemas.errors import UsageError


@contextmanager
def output_to(path: Path | None) -> Iterator[BinaryIO]:
    """Open the file for writing, or standard output for None and `-`.

    A file takes its new content only once that is complete, so a failure loses nothing.
    """
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with _opened(path, path) as device:
            yield device
    else:
        final = Path(os.path.realpath(path))  # `resolve` raises on a loop of links.
        partial = final.with_name(f".{final.name[:200]}.{os.getpid()}.partial")
        file = _opened(partial, path)
        try:
            with file:
                yield file
            if final.exists():
                partial.chmod(final.stat().st_mode)
            partial.replace(final)
        finally:
            partial.unlink(missing_ok=True)


def _opened(path: Path, shown: Path) -> BinaryIO:
    try:
        return path.open("wb")
    except OSError as error:
        raise UsageError(f"{shown}: cannot be written: {error.strerror}") from error
