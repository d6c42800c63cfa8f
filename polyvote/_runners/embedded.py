"""The embedded runner: the agent's state machine and the workers' engines, with no broker."""

import itertools
import logging
import math
import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from polyvote._runners.runner import READ_AHEAD, Runner, Submission
from polyvote_schemas.ecosystem_file import load_ecosystem
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure, Request, Result
from polyvote_schemas.threads import in_background
from polyvote_schemas.work import Answer
from polyvote_streams import metrics
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.intake import read_entry
from polyvote_streams.tasks.rules import Rules
from polyvote_workers.loaded_system import LoadedSystem, load_system
from polyvote_workers.scheduling.batch_scheduler import Batch, BatchScheduler

_log = logging.getLogger("polyvote")
_decode_result = msgspec.json.Decoder(Result).decode
# A waiting caller looks this often for deadlines that were set after it began to wait.
_LONGEST_WAIT_SECONDS = 1.0


@dataclass(slots=True)
class _AcceptedRequest:
    """What its caller waits on. Any caller's work may settle it. Feedback has no result."""

    offset: int
    is_settled: bool = False
    result: Result | None = None


class Translator(Runner):
    """Translates in this process. What its tasks learn lasts as long as it does.

    A pair's models are loaded when the pair is first asked for. `policy`, `seed` and `window`
    override the ecosystem file. Threads may share one translator.
    """

    _default_task = "default"

    def __init__(
        self,
        ecosystem: str | os.PathLike[str] = "polyvote.toml",
        *,
        policy: str | None = None,
        seed: int | None = None,
        window: int | None = None,
    ) -> None:
        self._ecosystem = load_ecosystem(Path(ecosystem), policy=policy, seed=seed, window=window)
        self._rules = Rules(self._ecosystem)
        self._dispatcher = Dispatcher(self._rules)
        self._loaded: dict[str, LoadedSystem] = {}
        self._is_open = True
        self._offsets = itertools.count()
        self._unsettled: dict[int, _AcceptedRequest] = {}
        self._scheduler = BatchScheduler(self._ecosystem.systems, unsettled=self._unsettled)
        # Held for all but decoding, so that other threads' requests can gather meanwhile.
        self._turn = threading.Condition()
        metrics.start_at_zero(self._rules)
        for warning in self._rules.warnings():
            _log.warning(warning)

    def close(self) -> None:
        """Release the models, and start no more decodes for streams that are unfinished."""
        with self._turn:
            self._is_open = False
            self._loaded.clear()

    def _admit(self, task: str, request: Request) -> Submission:
        submission = super()._admit(task, request)
        pair = self._rules.pair_for(request.source, request.target)
        if isinstance(pair, Pair):
            with self._turn:
                for system in self._rules.systems_by_pair[pair]:
                    self._load(system)
        elif request.type == "feedback":
            raise UsageError(f"bad request: {pair.message}")
        return submission

    def _results_of(self, unread: Iterator[Submission]) -> Iterator[Result]:
        awaited: deque[_AcceptedRequest] = deque()
        try:
            while True:
                for submission in itertools.islice(unread, READ_AHEAD - len(awaited)):
                    with self._turn:
                        awaited.append(self._accept(submission))
                if not awaited:
                    return
                while not awaited[0].is_settled:
                    self._work_towards(awaited[0])
                while awaited and awaited[0].is_settled:
                    result = awaited.popleft().result
                    if result is not None:
                        yield result
        finally:
            with self._turn:
                for request in awaited:
                    if not request.is_settled:
                        self._dispatcher.abandoned.add(request.offset)

    def _accept(self, submission: Submission) -> _AcceptedRequest:
        now = time.time()
        self._forget_expired(now)
        entry = read_entry(submission.value, next(self._offsets), now)
        self._dispatcher.accept(submission.task, entry)
        self._touch(submission.task, now)
        request = _AcceptedRequest(entry.offset)
        self._unsettled[entry.offset] = request
        return request

    def _load(self, system: str) -> LoadedSystem:
        if system not in self._loaded:
            systems, protection = self._ecosystem.systems, self._ecosystem.protection
            self._loaded[system] = load_system(system, systems[system], protection)
        return self._loaded[system]

    def _work_towards(self, request: _AcceptedRequest) -> None:
        """Deliver what is settled, or else decode some batches, or else wait for those in hand."""
        with self._turn:
            self._is_open = True
            self._advance()
            if request.is_settled:
                return
            batches = self._scheduler.take_local()
            if not batches:
                seconds = (self._dispatcher.next_deadline or math.inf) - time.time()
                self._turn.wait_for(
                    lambda: request.is_settled or self._scheduler.has_local_batch,
                    min(seconds, _LONGEST_WAIT_SECONDS),
                )
                return
        if len(batches) == 1:
            self._decode(batches[0])
        else:
            with ThreadPoolExecutor(len(batches)) as threads:
                decodings = [threads.submit(self._decode, batch) for batch in batches]
                for decoding in decodings:
                    decoding.result()

    def _advance(self) -> None:
        """Move the state machine on, deliver its results, and start the remote batches."""
        # No system in this process can fall silent, but the rest of one that erred must end.
        for system in self._ecosystem.systems:
            self._dispatcher.health.heard(system, busy=True)
        self._dispatcher.health.tick(time.monotonic())
        self._dispatcher.pass_time(time.time())
        outbox = self._dispatcher.take_outbox()
        for system, jobs in outbox.jobs.items():
            self._scheduler.add(system, jobs)
        for encoded in outbox.results:
            now = time.time()
            if encoded.entry.offset not in self._dispatcher.abandoned:
                metrics.count_result(encoded, self._rules, now)
            self._touch(encoded.result.task, now)
            self._deliver(encoded.entry.offset, _decode_result(encoded.json))
        for learned in outbox.feedback:
            metrics.count_feedback(learned)
            self._touch(learned.task, time.time())
            self._deliver(learned.entry.offset, None)
        if self._is_open:
            for batch in self._scheduler.take_remote():
                in_background(partial(self._decode, batch, in_caller=False))
        self._turn.notify_all()

    def _deliver(self, offset: int, result: Result | None) -> None:
        self._dispatcher.abandoned.discard(offset)
        request = self._unsettled.pop(offset)
        # In this order, since the caller looks without the lock.
        request.result = result
        request.is_settled = True

    def _decode(self, batch: Batch, in_caller: bool = True) -> None:
        """Decode a batch, and count its answers. With no caller to raise in, errors fail it."""
        answers: list[Answer] = []
        try:
            with self._turn:
                system = self._load(batch.system)
            answers = system.answer(batch.jobs)
        except BaseException as error:
            if in_caller:
                raise
            failure = Failure("engine_error", type(error).__name__, retryable=True)
            answers = [Answer(job.offset, failure) for job in batch.jobs]
        finally:
            with self._turn:
                self._scheduler.release(batch)
                if not answers:
                    # So that an interrupt loses no job.
                    self._scheduler.add(batch.system, batch.jobs)
                for answer in answers:
                    self._dispatcher.answer(batch.system, answer)
                self._advance()

    def _touch(self, name: str, now: float) -> None:
        """Mark the task as active, and move it to the end, so that the longest idle come first."""
        task = self._dispatcher.tasks.pop(name)
        task.state.active_at = now
        self._dispatcher.tasks[name] = task

    def _forget_expired(self, now: float) -> None:
        oldest_kept = now - self._rules.voting.expiry_seconds
        expired = []
        for name, task in self._dispatcher.tasks.items():
            if task.state.active_at >= oldest_kept:
                break
            if task.is_idle:
                expired.append(name)
        for name in expired:
            del self._dispatcher.tasks[name]


class LoadedTranslator(Translator):
    """Loads every system at once, for a service that must be ready before it says so."""

    def __init__(self, ecosystem: Path, **overrides: Any) -> None:
        super().__init__(ecosystem, **overrides)
        for system in self._ecosystem.systems:
            self._load(system)
