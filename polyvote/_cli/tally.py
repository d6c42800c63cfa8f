"""What a command tells standard error of its results: failures, warnings, each system's share."""

import logging
from collections import Counter, defaultdict

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from polyvote_schemas.messages import Failure, Result

_log = logging.getLogger("polyvote")
_FAILURES_SHOWN = 10
# The system did not fail: it was at its budget, or its text made room for others.
_NO_FAILURES = ("over_budget", "text_omitted")
# One hard text causes these too, so they tell of a system only when they repeat.
_OF_ONE_TEXT = ("damaged", "clipped", "unspellable", "unfinished", "too_long", "not_recorded")
_REPEATED = 3


class Tally:
    """Counts how often each system was asked, chosen and warned, and logs the first failures."""

    def __init__(self) -> None:
        self.failed = 0
        self._asked: Counter[str] = Counter()
        self._failures: defaultdict[str, list[Failure]] = defaultdict(list)
        self._chosen: Counter[str | None] = Counter()
        self._warnings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._warned_results = 0

    def add(self, result: Result) -> None:
        """Count a request."""
        self._chosen[result.system] += 1
        self._warned_results += bool(result.warnings)
        for candidate in result.candidates:
            self._asked[candidate.system] += 1
            self._warnings[candidate.system].update(candidate.warnings)
            if candidate.error and candidate.error.code not in _NO_FAILURES:
                self._failures[candidate.system].append(candidate.error)

    def add_failed_unit(self, place: str, error: Failure) -> None:
        self.failed += 1
        if self.failed <= _FAILURES_SHOWN:
            _log.warning("%s: %s: %s", place, error.code, error.message)

    def warn_of_failing_systems(self) -> None:
        """Name each system that failed most of its requests, which the others' answers hide."""
        for system, failures in sorted(self._failures.items()):
            first = next((each for each in failures if each.code not in _OF_ONE_TEXT), None)
            is_telling = first is not None or len(failures) >= _REPEATED
            if is_telling and 2 * len(failures) > self._asked[system]:
                shown = first or failures[0]
                count = f"{len(failures)} of {self._asked[system]} requests"
                _log.warning("%s failed on %s: %s: %s", system, count, shown.code, shown.message)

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
        if self._chosen["memory"]:
            table.add_row("memory", "", str(self._chosen["memory"]))
        warned = f"results with a warning: {self._warned_results} of {self._chosen.total()}"
        return Group(table, Text(warned)) if has_warnings else Group(table)
