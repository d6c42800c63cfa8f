"""Report that a system's answers or usage cannot be kept, without flooding the log."""

import logging

from polyvote_workers import metrics

_log = logging.getLogger(__name__)


class StorageTrouble:
    def __init__(self, system: str) -> None:
        self._system = system
        self._errors = metrics.STORAGE_ERRORS.labels(system)
        self._reported: set[str] = set()

    def report(self, message: str) -> None:
        """Count it, and log it the first time."""
        self._errors.inc()
        if message not in self._reported:
            self._reported.add(message)
            _log.warning("%s: %s", self._system, message)
