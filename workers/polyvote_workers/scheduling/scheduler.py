"""Decode every system's jobs on background threads, with no more batches than there are cores.

- Callers only add and withdraw jobs. Each answer is delivered once, by a decode thread.
- The lock is never held while a plan or an engine runs, nor while answers are delivered.
- A thread lasts for one piece of work, so an idle scheduler has none.
"""

import atexit
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from weakref import WeakSet

from polyvote_schemas.messages import Failure
from polyvote_workers.engines.staged import BatchPart, Input, Outputs
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.models.cores import usable_cores
from polyvote_workers.scheduling.queue import SystemQueue
from polyvote_workers.scheduling.waiting import Finished, JobGroup, PendingTranslation, Queued

_SECONDS_TO_WAIT_AT_EXIT = 20.0

Deliver = Callable[[list[Finished]], None]


@dataclass(eq=False)
class _Served:
    """A system, and what it has in hand."""

    queue: SystemQueue
    deliver: Deliver
    is_planning: bool = False
    batch_starts: list[float] = field(default_factory=list)
    threads: int = 0
    last_turn: int = 0


class Scheduler:
    def __init__(self, cores: int | None = None) -> None:
        self._cores = self._free_cores = cores or usable_cores()
        self._served: dict[str, _Served] = {}
        self._turns = itertools.count(1)
        self._is_stopped = False
        self._lock = threading.Condition()
        _schedulers.add(self)

    def serve(self, system: LoadedSystem, deliver: Deliver) -> None:
        """Take jobs for this system from now on. `deliver` must not raise."""
        with self._lock:
            self._served[system.name] = _Served(SystemQueue(system), deliver)

    def add(self, name: str, *groups: JobGroup) -> None:
        with self._lock:
            for group in groups:
                self._served[name].queue.add(group)
            self._start_work()

    def withdraw(self, name: str, is_unwanted: Callable[[Queued], bool]) -> None:
        """Decode no more for these jobs, and deliver nothing for those that are not finished."""
        with self._lock:
            self._served[name].queue.withdraw(is_unwanted)

    def busy_since(self, name: str) -> float | None:
        """When the system began the oldest batch that it has in hand, by `time.monotonic`."""
        with self._lock:
            return min(self._served[name].batch_starts, default=None)

    def stop(self) -> None:
        """Start nothing more. The batches in hand are finished and delivered."""
        with self._lock:
            self._is_stopped = True

    def wait_for(self, name: str, seconds: float) -> bool:
        """Wait until no thread works for the system. Return False if one still does."""
        with self._lock:
            return self._lock.wait_for(lambda: not self._served[name].threads, seconds)

    def _start_work(self) -> None:
        if self._is_stopped:
            return
        while ready := list(filter(self._can_take_a_batch, self._served.values())):
            # The systems take turns, and a slow one cannot keep every core from the others.
            served = min(ready, key=lambda each: (len(each.batch_starts), each.last_turn))
            self._start_batch(served, is_alone=len(ready) == 1)
        for served in self._served.values():
            if served.queue.has_new and not served.is_planning:
                served.is_planning = True
                self._spawn(served, self._plan, served.queue.take_new())

    def _can_take_a_batch(self, served: _Served) -> bool:
        # What is being planned would have joined the batch.
        return served.queue.has_inputs and not served.is_planning and self._room_for(served) > 0

    def _room_for(self, served: _Served) -> int:
        """How many more batches of this system could start now."""
        room = served.queue.system.capacity.side_by_side - len(served.batch_starts)
        cores = self._cores_for(served)
        return min(room, self._free_cores // cores) if cores else room

    def _cores_for(self, served: _Served) -> int:
        return min(served.queue.system.capacity.cores_each, self._cores)

    def _start_batch(self, served: _Served, is_alone: bool) -> None:
        now = time.time()
        if overdue := served.queue.drop_overdue(now):
            self._spawn(served, lambda _, finished: served.deliver(finished), overdue)
        if not served.queue.has_inputs:
            return
        is_alone = is_alone and not any(each.is_planning for each in self._served.values())
        batch = served.queue.take_batch(now, shares=self._room_for(served) if is_alone else 1)
        started = time.monotonic()
        served.batch_starts.append(started)
        served.last_turn = next(self._turns)
        self._free_cores -= self._cores_for(served)
        self._spawn(served, self._decode, batch, started)

    def _spawn(self, served: _Served, work: Callable[..., None], *arguments: object) -> None:
        def run() -> None:
            try:
                work(served, *arguments)
            finally:
                with self._lock:
                    served.threads -= 1
                    self._lock.notify_all()

        served.threads += 1
        threading.Thread(target=run, name=f"decode {served.queue.system.name}", daemon=True).start()

    def _plan(self, served: _Served, new: list[PendingTranslation]) -> None:
        for translation in new:
            translation.advance()
        with self._lock:
            ended = served.queue.take_back(new)
            served.is_planning = False
            self._start_work()
        self._deliver(served, ended)

    def _decode(self, served: _Served, batch: list[Input], started: float) -> None:
        """Deliver each part of the batch as it comes."""
        queue = served.queue
        inputs_left, jobs_answered = len(batch), 0
        for inputs, outputs in _never_raising(queue.system, batch):
            inputs_left -= len(inputs)
            seconds = time.monotonic() - started
            with self._lock:
                ready = queue.fill(inputs, outputs.each)
            for translation in ready:
                translation.advance()
            with self._lock:
                ended = queue.take_back(ready)
                if not inputs_left:
                    queue.selection.pace.record(sum(each.size for each in batch), seconds)
                    served.batch_starts.remove(started)
                    self._free_cores += self._cores_for(served)
                self._start_work()
            jobs_answered += sum(len(translation.askers) for translation in ended)
            if not inputs_left:
                queue.system.count_batch(jobs_answered, seconds)
            self._deliver(served, ended)

    def _deliver(self, served: _Served, ended: list[PendingTranslation]) -> None:
        finished: list[Finished] = []
        for translation in ended:
            assert translation.answer is not None
            groups, jobs = zip(*translation.askers, strict=True)
            answers = served.queue.system.shared(translation.answer, jobs)
            finished += map(Finished, groups, answers)
        served.queue.system.save()
        if finished:
            served.deliver(finished)

    def _wait_for_models(self) -> None:
        for name, served in list(self._served.items()):
            if served.queue.system.capacity.padded_tokens:
                self.wait_for(name, _SECONDS_TO_WAIT_AT_EXIT)


def _never_raising(system: LoadedSystem, batch: list[Input]) -> Iterator[BatchPart]:
    left = dict.fromkeys(batch)
    try:
        for inputs, outputs in system.decode(batch):
            for each in inputs:
                del left[each]
            yield inputs, outputs
    except BaseException as error:
        # Such as `sys.exit` in a user's engine. This thread has nobody to raise it to.
        failure = Failure("engine_error", type(error).__name__, retryable=True)
        yield list(left), Outputs([failure] * len(left))


_schedulers: WeakSet[Scheduler] = WeakSet()


@atexit.register
def _stop_all() -> None:
    """A model that is still decoding can crash an interpreter that shuts down around it."""
    schedulers = list(_schedulers)
    for scheduler in schedulers:
        scheduler.stop()
    for scheduler in schedulers:
        scheduler._wait_for_models()
