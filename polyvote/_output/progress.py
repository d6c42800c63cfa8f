"""Show on standard error how far a command is: a bar on a terminal, and log lines elsewhere."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

_log = logging.getLogger("polyvote")
_Item = TypeVar("_Item")
_SECONDS_BETWEEN_LINES = 10.0

# Is told how many more items are done.
Advance = Callable[[int], None]


def is_on_terminal() -> bool:
    """Whether progress is shown as a bar."""
    return Console(stderr=True).is_terminal


def untracked(_items: int) -> None:
    """An `Advance` that shows nothing."""


@contextmanager
def progress(
    activity: str,
    total: int | None,
    *,
    done: int = 0,
    beside: BinaryIO | None = None,
    is_logged: bool = True,
    logged_as: str | None = None,
) -> Iterator[Advance]:
    """Show an activity's progress while the block runs, starting from `done` items.

    `beside` is the command's output: if that goes to the terminal too, there is no bar.
    Log lines start with `logged_as`, or else with the activity and a colon.
    """
    if is_on_terminal():
        with _bar(is_hidden=beside is not None and beside.isatty()) as bar:
            yield partial(bar.advance, bar.add_task(activity, total=total, completed=done))
    elif is_logged:
        yield _ProgressLog(logged_as or f"{activity}:", total, done).advance
    else:
        yield untracked


def tracked(
    items: Iterable[_Item],
    activity: str,
    total: int | None = None,
    *,
    beside: BinaryIO | None = None,
) -> Iterator[_Item]:
    """Pass the items on, and show how many have been dealt with."""
    with progress(activity, total, beside=beside) as advance:
        for item in items:
            yield item
            advance(1)


def _bar(*, is_hidden: bool) -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=is_hidden,
    )


class _ProgressLog:
    """Logs the count of items that are done, at most once in each interval."""

    def __init__(self, opening: str, total: int | None, done: int) -> None:
        self._opening = opening
        self._of_total = f" of {total}" if total else ""
        self._done = done
        self._logged_at = time.monotonic()

    def advance(self, items: int) -> None:
        self._done += items
        if time.monotonic() - self._logged_at >= _SECONDS_BETWEEN_LINES:
            _log.info("%s %d%s", self._opening, self._done, self._of_total)
            self._logged_at = time.monotonic()
