"""What the processes of one command know of each other, through memory that they share.

They load their systems in turn, and none serves until all have loaded. Each then reports whether it
is ready and live, so that the first can answer for them all.
"""

import ctypes
import mmap
import threading
import time
from collections.abc import Sequence

from polyvote._cli.monitoring import Monitored

_REPORT_SECONDS = 0.1
# A process that has not reported for so long is frozen. It is longer than a drain.
_FROZEN_SECONDS = 30.0


class Report(ctypes.Structure):
    _fields_ = (
        # Should it end now. No exit status would do, since an engine may exit with any.
        ("wants_restart", ctypes.c_bool),
        # It or one that it has replaced.
        ("has_loaded", ctypes.c_bool),
        ("is_ready", ctypes.c_bool),
        ("is_stuck", ctypes.c_bool),
        ("reported_at", ctypes.c_double),
        ("metrics_port", ctypes.c_uint16),
    )

    def clear(self) -> None:
        """Forget a process that has ended."""
        self.wants_restart = self.is_ready = self.is_stuck = False
        self.reported_at = 0.0
        self.metrics_port = 0

    def is_frozen(self) -> bool:
        reported_at: float = self.reported_at
        return bool(reported_at) and time.monotonic() - reported_at > _FROZEN_SECONDS


class Siblings:
    """Make it before the forks. It is a service, which is ready and live if the others are."""

    def __init__(self, count: int, systems: Sequence[str]) -> None:
        self.reports = [Report.from_buffer(_shared(ctypes.sizeof(Report))) for _ in range(count)]
        self.own_number = 0
        self.own_services: Sequence[Monitored] = ()
        self.systems = systems
        self._is_missing = _shared(len(systems))

    @property
    def own(self) -> Report:
        return self.reports[self.own_number]

    def note_missing(self, system: str, is_missing: bool) -> None:
        self._is_missing[self.systems.index(system)] = is_missing

    def missing(self) -> set[str]:
        """The systems whose models could not be downloaded."""
        return {name for place, name in enumerate(self.systems) if self._is_missing[place]}

    def is_turn_of(self, number: int) -> bool:
        """Downloads and conversions side by side would add up their needs of memory."""
        return all(report.has_loaded for report in self.reports[:number])

    def wait_for_all_to_load(self) -> None:
        """Otherwise the first votes would be held among only the systems that load first."""
        self.own.has_loaded = True
        while not all(report.has_loaded for report in self.reports):
            time.sleep(_REPORT_SECONDS)

    def other_metrics_ports(self) -> list[int]:
        """In order, with 0 for a process that has none now."""
        return [report.metrics_port for report in self._others()]

    def is_ready(self) -> bool:
        return all(report.is_ready and not report.is_frozen() for report in self._others())

    def is_live(self) -> bool:
        return not any(report.is_stuck or report.is_frozen() for report in self._others())

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_REPORT_SECONDS):
            self.own.is_ready = all(service.is_ready() for service in self.own_services)
            self.own.is_stuck = not all(service.is_live() for service in self.own_services)
            self.own.reported_at = time.monotonic()

    def _others(self) -> list[Report]:
        return [report for report in self.reports if report is not self.own]


def _shared(size: int) -> mmap.mmap:
    return mmap.mmap(-1, size)
