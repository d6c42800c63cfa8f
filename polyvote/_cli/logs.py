"""Logs on standard error: one line an event, as text or as JSON."""

import json
import logging
import sys
from datetime import UTC, datetime

# Faust's classes log under the name of the module that subclasses them.
_LIBRARIES = (
    "aiokafka",
    "asyncio",
    "faust",
    "kafka",
    "mode",
    "polyvote_streams.agent.faust_repair",
)
_REPETITIVE_LOGGERS = (
    *_LIBRARIES,
    "polyvote_workers.service.job_consumer",
    "polyvote_workers.engines.batches",
)
_REPEAT_SECONDS = 30


class _OneLine(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        message = " ".join(record.getMessage().split())
        level = record.levelname.lower()
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            return json.dumps(
                {"time": time, "level": level, "logger": record.name, "message": message}
            )
        return message if record.levelno <= logging.INFO else f"{level}: {message}"


class _RepeatFilter(logging.Filter):
    """Shows a repeated message only now and then.

    While a broker is away, its clients repeat the same few errors a hundred times a second.
    """

    def __init__(self) -> None:
        super().__init__()
        self._shown_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith(_REPETITIVE_LOGGERS):
            return True
        place = record.pathname, record.lineno
        is_due = record.created - self._shown_at.get(place, 0) > _REPEAT_SECONDS
        if is_due:
            self._shown_at[place] = record.created
        return is_due


class _CurrentStderr(logging.Handler):
    """Writes to `sys.stderr` as it is now, since a progress display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        # In one write, so that the lines of several processes do not run into each other.
        print(f"{self.format(record)}\n", end="", file=sys.stderr, flush=True)


def set_up_logs(*, as_json: bool = False) -> None:
    handler = _CurrentStderr()
    handler.setFormatter(_OneLine(as_json))
    handler.addFilter(_RepeatFilter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in ("polyvote", "polyvote_streams", "polyvote_workers"):
        logging.getLogger(name).setLevel(logging.INFO)
    show_libraries(False)


def show_libraries(is_shown: bool) -> None:
    """Show libraries' errors, as a service does, or hide them, as a command that ends does."""
    for name in _LIBRARIES:
        logging.getLogger(name).setLevel(logging.ERROR if is_shown else logging.CRITICAL + 1)
