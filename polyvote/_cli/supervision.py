"""Run services in this process until a signal stops them, or one of them fails."""

import logging
import math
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
from polyvote._kafka.admin import as_pipeline_errors
from polyvote_schemas.connection import Connection
from polyvote_schemas.errors import PolyvoteError
from polyvote_schemas.threads import in_background

_log = logging.getLogger("polyvote")
# Within the 30 s that Kubernetes allows. What is not finished by then is done again by a successor.
_DRAIN_SECONDS = 25.0
# A rebalance is shorter, and not worth a warning.
_OUTAGE_SECONDS = 5.0


class Service(Monitored, Protocol):
    def run(self, stop: threading.Event) -> None: ...


def supervise(services: Sequence[Service], connection: Connection, monitor: Monitor) -> NoReturn:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: _exit(0) if stop.is_set() else stop.set())
    show_libraries(True)
    monitor.services += services
    running = {in_background(partial(service.run, stop)) for service in services}
    try:
        with as_pipeline_errors(connection):
            _watch(running, stop, connection, monitor)
    except PolyvoteError as error:
        _log.error("%s", error)
        _exit(1)
    except Exception as error:
        # Its own words may quote a user's text.
        frames = traceback.extract_tb(error.__traceback__)[-5:]
        places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        _log.error("stopped by an unexpected %s, through %s", type(error).__name__, places)
        _exit(1)
    _exit(0)


def _watch(
    running: set[Future[None]], stop: threading.Event, connection: Connection, monitor: Monitor
) -> None:
    ready_at, unstopped_at, is_lost = math.inf, time.monotonic(), False
    while running and not (stop.is_set() and time.monotonic() - unstopped_at > _DRAIN_SECONDS):
        ended, running = wait(running, 0.1, FIRST_EXCEPTION)
        for service in ended:
            service.result()
        if stop.is_set():
            continue
        now = unstopped_at = time.monotonic()
        if monitor.is_ready():
            if ready_at == math.inf:
                _log.info("ready: the pipeline %s on %s", connection.prefix, connection.broker)
            elif is_lost:
                _log.info("serving again")
            ready_at, is_lost = now, False
        elif not is_lost and now - ready_at > _OUTAGE_SECONDS:
            _log.warning("not serving: waiting for %s, or recovering", connection.broker)
            is_lost = True


def _exit(status: int) -> NoReturn:
    """At once: Kafka's clients would flush to a lost broker, and a decode cannot be ended."""
    sys.stderr.flush()
    os._exit(status)
