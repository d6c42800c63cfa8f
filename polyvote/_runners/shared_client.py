"""A client that threads share: each sends its own requests, and one reads everybody's results."""

import contextlib
import itertools
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import Future

import msgspec
from msgspec.structs import replace

from polyvote._kafka.admin import as_pipeline_errors
from polyvote._runners.client import Client
from polyvote._runners.runner import encode_record
from polyvote_schemas.messages import Request, Result
from polyvote_schemas.threads import in_background


class SharedClient(Client):
    """A result may be read before its receipt is known, so requests get ids to be found by.

    `timeout` is for a whole `submit`, which takes no feedback.
    """

    def __init__(self, broker: str, *, prefix: str, timeout: float) -> None:
        super().__init__(broker, prefix=prefix, timeout=timeout)
        self._mark = uuid.uuid4().hex
        self._numbers = itertools.count()
        self._awaited: dict[str | int, Future[Result]] = {}
        self._closing = threading.Event()
        with as_pipeline_errors(self._connection):
            self._require_agent()
            self._skip_old_results()
        self._reader = in_background(self._read)

    def check(self) -> None:
        """Raise what stopped the reading of results, if anything has."""
        if self._reader.done():
            self._reader.result()

    def submit(self, requests: Iterable[tuple[str, Request]]) -> Iterator[Result]:
        give_up_at = time.monotonic() + self._timeout
        labelled = {f"{self._mark}-{next(self._numbers)}": each for each in requests}
        records = [encode_record(task, replace(r, id=id_)) for id_, (task, r) in labelled.items()]
        places = {id_: Future[Result]() for id_ in labelled}
        self._awaited.update(places.items())
        try:
            with as_pipeline_errors(self._connection):
                topic = self._connection.requests
                for send in [self._producer.send(topic, value, key) for key, value in records]:
                    send.get(max(give_up_at - time.monotonic(), 0))
            for place in places.values():
                try:
                    yield place.result(give_up_at - time.monotonic())
                except TimeoutError as error:
                    raise self._timed_out("no result came") from error
        finally:
            for id_ in places:
                self._awaited.pop(id_, None)

    def close(self) -> None:
        self._closing.set()
        with contextlib.suppress(TimeoutError):
            self._reader.exception(timeout=2)
            super().close()

    def _read(self) -> None:
        mark = self._mark.encode()
        while not self._closing.is_set():
            for value in self._poll():
                # Most of a busy pipeline's results are for others, and are not worth decoding.
                if mark in value:
                    self._deliver(value)

    def _deliver(self, value: bytes) -> None:
        with contextlib.suppress(msgspec.DecodeError):
            result = msgspec.json.decode(value, type=Result)
            # A repeat finds no place.
            if place := self._awaited.pop(result.id, None):
                place.set_result(result)
