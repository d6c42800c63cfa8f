"""What `translate` tells standard error of its results: failures, warnings, each system's share."""

import logging
from collections import Counter, defaultdict

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from polyvote_schemas.messages import Result

_log = logging.getLogger("polyvote")
_FAILURES_SHOWN = 10


class Tally:
    """Counts how often each system was asked, chosen and warned, and logs the first failures."""

    def __init__(self) -> None:
        self.failed = 0
        self._asked: Counter[str] = Counter()
        self._chosen: Counter[str | None] = Counter()
        self._warnings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._warned_results = 0

    def add(self, line: int, result: Result) -> None:
        self._asked.update(candidate.system for candidate in result.candidates)
        self._chosen[result.system] += 1
        for candidate in result.candidates:
            self._warnings[candidate.system].update(candidate.warnings)
        self._warned_results += bool(result.warnings)
        if result.error:
            self.failed += 1
            if self.failed <= _FAILURES_SHOWN:
                _log.warning("line %d: %s: %s", line, result.error.code, result.error.message)

    def summary(self) -> Group:
        """Warnings are mentioned only if there were any."""
        counts = (Column(name, justify="right") for name in ("asked", "chosen"))
        table = Table("system", *counts, box=None)
        has_warnings = any(self._warnings.values())
        if has_warnings:
            table.add_column("warnings")
        for system in sorted(self._asked, key=lambda name: (-self._chosen[name], name)):
            cells = [system, str(self._asked[system]), str(self._chosen[system])]
            if warnings := self._warnings[system].most_common():
                cells.append(", ".join(f"{count} {code}" for code, count in warnings))
            table.add_row(*map(Text, cells))
        warned = f"results with a warning: {self._warned_results} of {self._chosen.total()}"
        return Group(table, Text(warned)) if has_warnings else Group(table)
