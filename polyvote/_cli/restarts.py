"""Run a command in child processes, and start another for one that crashes or hangs.

The parent passes signals on. When a child means to end, it stops the others, and ends with that
child's status. If the parent is killed, its children exit at once.
"""

import logging
import math
import os
import signal
import sys
import time

from polyvote._cli.siblings import Siblings
from polyvote_base.threads import in_background

_log = logging.getLogger("polyvote")
_SIGNALS = signal.SIGINT, signal.SIGTERM
_SECONDS_BEFORE_RESTART = 1.0
_POLL_SECONDS = 0.05
# Longer than a drain. A child that is still there is frozen.
_SECONDS_TO_STOP = 30.0


class Parent:
    def __init__(self, siblings: Siblings) -> None:
        self._siblings = siblings
        # Both by a child's number. One that is in neither has ended for good.
        self._due_at = dict.fromkeys(range(len(siblings.reports)), 0.0)
        self._pids: dict[int, int] = {}
        self._signals = 0
        self._kills_at = math.inf
        self._status = 0

    @property
    def _is_stopping(self) -> bool:
        return self._kills_at < math.inf

    def set_restart(self, is_wanted: bool) -> None:
        """In a child: say whether it is to be replaced, should it end now."""
        self._siblings.own.wants_restart = is_wanted

    def run_children(self) -> None:
        """Return only in a child. Call it before any thread is started."""
        parent_is_alive, held_open = os.pipe()
        usual = {number: signal.signal(number, self._on_signal) for number in _SIGNALS}
        while self._pids or self._due_at:
            for child in self._due():
                if not self._fork(child):
                    self._siblings.own_number = child
                    os.close(held_open)
                    in_background(lambda: _exit_at_the_end_of(parent_is_alive))
                    for number, handler in usual.items():
                        signal.signal(number, handler)
                    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
                    return
            time.sleep(_POLL_SECONDS)
            if self._signals:
                self._stop()
            if self._signals > 1 or time.monotonic() > self._kills_at:
                self._send(signal.SIGKILL)
            self._reap()
        sys.exit(self._status)

    def _due(self) -> list[int]:
        return [
            child
            for child, due_at in self._due_at.items()
            if due_at <= time.monotonic() and self._siblings.is_turn_of(child)
        ]

    def _fork(self, child: int) -> int:
        """In the child, signals wait until it has its own handlers."""
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
        if pid := os.fork():
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
            self._pids[child] = pid
            del self._due_at[child]
        return pid

    def _reap(self) -> None:
        for child, pid in list(self._pids.items()):
            has_ended, how = os.waitpid(pid, os.WNOHANG)
            if has_ended:
                del self._pids[child]
                self._after_the_end_of(child, os.waitstatus_to_exitcode(how))

    def _after_the_end_of(self, child: int, status: int) -> None:
        report = self._siblings.reports[child]
        how = f"status {status}" if status >= 0 else f"signal {-status}"
        who = (
            f"process {child + 1}" if len(self._siblings.reports) > 1 else "the pipeline's process"
        )
        if self._is_stopping:
            self._status = self._status or max(status, 0)
        elif report.wants_restart:
            _log.error("%s ended with %s, and is started again", who, how)
            self._due_at[child] = time.monotonic() + _SECONDS_BEFORE_RESTART
        else:
            if status < 0:
                # It could not say so itself.
                _log.error("%s ended with %s as it started", who, how)
            self._status = status if status >= 0 else 128 - status
            self._stop()
        report.clear()

    def _stop(self) -> None:
        if not self._is_stopping:
            self._kills_at = time.monotonic() + _SECONDS_TO_STOP
            self._due_at.clear()
            self._send(signal.SIGTERM)

    def _send(self, number: signal.Signals) -> None:
        for pid in self._pids.values():
            os.kill(pid, number)

    def _on_signal(self, *_: object) -> None:
        self._signals += 1


def _exit_at_the_end_of(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)
