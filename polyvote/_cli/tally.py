"""What `translate` tells standard error of its results: failures, and each system's share."""

import logging
from collections import Counter

from rich.table import Column, Table

from polyvote_schemas.messages import Result

_log = logging.getLogger("polyvote")
_FAILURES_SHOWN = 10


class Tally:
    """Counts how often each system was asked and chosen, and logs the first failures."""

    def __init__(self) -> None:
        self.failed = 0
        self._asked: Counter[str] = Counter()
        self._chosen: Counter[str | None] = Counter()

    def add(self, line: int, result: Result) -> None:
        self._asked.update(candidate.system for candidate in result.candidates)
        self._chosen[result.system] += 1
        if result.error:
            self.failed += 1
            if self.failed <= _FAILURES_SHOWN:
                _log.warning("line %d: %s: %s", line, result.error.code, result.error.message)

    def table(self) -> Table:
        counts = (Column(name, justify="right") for name in ("asked", "chosen"))
        table = Table("system", *counts, box=None)
        for system in sorted(self._asked, key=lambda name: (-self._chosen[name], name)):
            table.add_row(system, str(self._asked[system]), str(self._chosen[system]))
        return table
