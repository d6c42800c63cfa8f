"""Run services in this process until a signal stops them, or one of them fails."""

import faulthandler
import logging
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from functools import partial
from pathlib import Path
from typing import NoReturn, Protocol

from polyvote._cli.logs import show_libraries
from polyvote._cli.monitoring import Monitor, Monitored
from polyvote._cli.restarts import Parent
from polyvote_base.admin import as_pipeline_errors
from polyvote_base.connection import Connection
from polyvote_base.threads import in_background
from polyvote_schemas.errors import PolyvoteError
from polyvote_workers.service.worker import STUCK_BATCH_SECONDS, StuckError

_log = logging.getLogger("polyvote")
# Within the 30 s that Kubernetes allows. What is not finished by then is done again by a successor.
_DRAIN_SECONDS = 25.0
# A rebalance is shorter, and not worth a warning.
_OUTAGE_SECONDS = 5.0
_LAST_WORDS_SECONDS = 5.0
_WATCHDOG_SECONDS = 5.0
# A worker that can still speak says first which batch is stuck.
_FROZEN_SECONDS = STUCK_BATCH_SECONDS + 2 * _WATCHDOG_SECONDS


class Service(Monitored, Protocol):
    def run(self, stop: threading.Event) -> None: ...


def supervise(
    services: Sequence[Service],
    connection: Connection,
    monitor: Monitor,
    parent: Parent | None = None,
    *,
    logs_readiness: bool = True,
) -> NoReturn:
    """Run the services, and exit when they end. One signal drains them, and a second ends them.

    A `parent` replaces this process if it crashes or freezes, or if a batch hangs.
    """
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        # A parent counts the signals itself, since Ctrl-C comes both from it and from the terminal.
        if stop.is_set() and not parent:
            _exit(0)
        stop.set()

    def end(status: int, error: str | None = None) -> NoReturn:
        if parent:
            parent.set_restart(False)
        _exit(status, error)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    show_libraries(True)
    if parent:
        parent.set_restart(True)
    monitor.services += services
    in_background(_exit_if_frozen)
    running = {in_background(partial(service.run, stop)) for service in services}
    try:
        with as_pipeline_errors(connection):
            _watch(running, stop, monitor, _ReadinessLog(connection) if logs_readiness else None)
    except StuckError as error:
        _exit(1, str(error))
    except PolyvoteError as error:
        end(1, str(error))
    except Exception as error:
        # Its own words may quote a user's text.
        frames = traceback.extract_tb(error.__traceback__)[-5:]
        places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        end(1, f"stopped by an unexpected {type(error).__name__}, through {places}")
    end(0)


def _exit_if_frozen() -> NoReturn:
    """Code that hangs with the GIL stops every check of ours, but not this timer of Python's."""
    while True:
        faulthandler.dump_traceback_later(_FROZEN_SECONDS, exit=True)
        time.sleep(_WATCHDOG_SECONDS)


def _watch(
    running: set[Future[None]],
    stop: threading.Event,
    monitor: Monitor,
    readiness: "_ReadinessLog | None",
) -> None:
    """Wait until the services end, or have had their time to drain. Raise what one raises."""
    drain_from = time.monotonic()
    while running:
        if stop.is_set() and time.monotonic() - drain_from > _DRAIN_SECONDS:
            return
        ended, running = wait(running, 0.1, FIRST_EXCEPTION)
        for service in ended:
            service.result()
        if not stop.is_set():
            drain_from = time.monotonic()
            if readiness:
                readiness.note(monitor.is_ready())


class _ReadinessLog:
    """Logs when the process is first ready, and when an outage begins and ends."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._last_ready_at: float | None = None
        self._is_in_outage = False

    def note(self, is_ready: bool) -> None:
        now = time.monotonic()
        prefix, broker = self._connection.prefix, self._connection.broker
        if is_ready:
            if self._last_ready_at is None:
                _log.info("ready: the pipeline %s on %s", prefix, broker)
            elif self._is_in_outage:
                _log.info("serving again")
            self._last_ready_at = now
            self._is_in_outage = False
        elif not self._is_in_outage and self._is_long_unready(now):
            _log.warning("not serving: waiting for %s, or recovering", broker)
            self._is_in_outage = True

    def _is_long_unready(self, now: float) -> bool:
        return self._last_ready_at is not None and now - self._last_ready_at > _OUTAGE_SECONDS


def _exit(status: int, error: str | None = None) -> NoReturn:
    """Exit at once: Kafka's clients would flush to a lost broker, and no decode can be ended."""

    def say_last_words() -> None:
        if error:
            _log.error("%s", error)
        sys.stderr.flush()

    # In a thread, since a log that nobody reads blocks its writer.
    wait([in_background(say_last_words)], _LAST_WORDS_SECONDS)
    os._exit(status)
