"""Run every system's plans and batches in the background, with no more batches than cores.

- Callers only add and withdraw jobs. Each answer is delivered once, by the planner.
- A decode thread does nothing but its batch. It leaves the outputs in the queue, and starts the
  next batch at once.
- One thread, the planner, does all else for all systems, a turn at a time: plans, checks, saving
  and delivery. More would gain nothing, and would keep the decode threads waiting for the GIL.
- The lock is never held while a plan or an engine runs, nor while answers are delivered.
"""

import atexit
import contextlib
import gc
import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any
from weakref import WeakSet

from polyvote_base.threads import on_a_lasting_thread
from polyvote_schemas.work import Answer, Job
from polyvote_text import source
from polyvote_workers.engines.engine import BATCH_DEADLINE, Input
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.models.cores import usable_cores
from polyvote_workers.scheduling.queue import SystemQueue
from polyvote_workers.scheduling.waiting import Finished, JobGroup, PendingTranslation, Queued
from polyvote_workers.usage.calls import Tab

_log = logging.getLogger(__name__)
_SECONDS_TO_WAIT_AT_EXIT = 20.0
_NEW_OBJECTS_PER_COLLECTION = 100_000

Deliver = Callable[[list[Finished]], None]


class _SeldomCollecting:
    """Waiting plans are many small objects that make no cycles, and are freed when they end.

    At Python's usual threshold, the garbage collector would search them all again and again.
    """

    def __init__(self) -> None:
        self._usual: int | None = None

    def begin(self) -> None:
        usual = gc.get_threshold()[0]
        if 0 < usual < _NEW_OBJECTS_PER_COLLECTION:
            self._usual = usual
            gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)

    def end(self) -> None:
        usual, self._usual = self._usual, None
        # Unless the program has meanwhile set its own.
        if usual and gc.get_threshold()[0] == _NEW_OBJECTS_PER_COLLECTION:
            gc.set_threshold(usual)


@dataclass(eq=False)
class _Served:
    """A system, and what it has in hand."""

    queue: SystemQueue
    deliver: Deliver
    steps: list["_Served"] = field(default_factory=list)
    batch_starts: list[float] = field(default_factory=list)
    overdue: list[Finished] = field(default_factory=list)
    # The planner's turn for it, in which the plans come first and then the delivery.
    turn_start: float | None = None
    is_planning: bool = False
    is_set_aside: bool = False  # while another system is isolated
    last_batch_turn: int = 0
    last_planning_turn: int = 0

    @property
    def has_plans(self) -> bool:
        """Whether more inputs may be about to come."""
        return self.is_planning or (self.queue.has_ready and not self.is_set_aside)

    @property
    def needs_the_planner(self) -> bool:
        return not self.is_set_aside and (self.queue.has_ready or bool(self.overdue))

    @property
    def busy_since(self) -> float | None:
        starts = [*self.batch_starts, self.turn_start]
        return min((start for start in starts if start is not None), default=None)

    @property
    def is_idle(self) -> bool:
        return self.busy_since is None and not self.needs_the_planner


class Scheduler:
    def __init__(self, cores: int | None = None) -> None:
        self._cores = self._free_cores = cores or usable_cores()
        self._served: dict[str, _Served] = {}
        self._turns = itertools.count(1)
        self._has_a_planner = False
        self._seldom_collecting = _SeldomCollecting()
        self._is_stopped = False
        self._isolated: _Served | None = None
        self._lock = threading.Condition()
        _schedulers.add(self)

    def serve(self, system: LoadedSystem, deliver: Deliver) -> None:
        """Take jobs for this system from now on. `deliver` must not raise."""
        with self._lock:
            self._served_for(system).deliver = deliver

    def _served_for(self, system: LoadedSystem) -> _Served:
        """A pivot's steps are served too, though they may get no jobs of their own here."""
        served = self._served.get(system.name)
        if served is None or served.queue.system is not system:
            steps = {pair: self._served_for(step) for pair, step in system.steps.items()}
            queue = SystemQueue(system, {pair: step.queue for pair, step in steps.items()})
            served = _Served(queue, lambda _: None, list(steps.values()))
            self._served[system.name] = served
        return served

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
        """When the system's oldest batch or turn of planning in hand began, by `time.monotonic`."""
        with self._lock:
            served = self._served[name]
            # A remote step's calls have time limits of their own.
            steps = [step for step in served.steps if step.queue.system.device != "remote"]
            starts = (each.busy_since for each in (served, *steps))
            return min((start for start in starts if start is not None), default=None)

    def isolate(self, name: str) -> bool:
        """Start no other system's work from now on. Return whether no work at all is in hand."""
        with self._lock:
            if self._served[name].is_set_aside:
                return False
            self._isolated = self._served[name]
            for other, served in self._served.items():
                served.is_set_aside = other != name
            return all(served.busy_since is None for served in self._served.values())

    def end_isolation(self, name: str) -> None:
        with self._lock:
            if not self._served[name].is_set_aside:
                self._isolated = None
                for served in self._served.values():
                    served.is_set_aside = False
                self._start_work()

    def stop(self) -> None:
        """Start nothing more. The batches in hand are finished and delivered."""
        with self._lock:
            self._is_stopped = True

    def wait_for(self, name: str, seconds: float) -> bool:
        """Wait until no thread works for the system. Return False if one still does."""
        with self._lock:
            working = [self._served[name], *self._served[name].steps]
            return self._lock.wait_for(lambda: all(each.is_idle for each in working), seconds)

    def _start_work(self, just_planned: _Served | None = None) -> None:
        systems = self._served.values()
        while ready := [each for each in systems if self._can_take_a_batch(each, just_planned)]:
            # The systems take turns, and a slow one cannot keep every core from the others.
            served = min(ready, key=lambda each: (len(each.batch_starts), each.last_batch_turn))
            self._start_batch(served)
        if not self._has_a_planner and any(each.needs_the_planner for each in systems):
            self._has_a_planner = True
            self._seldom_collecting.begin()
            on_a_lasting_thread(self._plan)
        self._collect_as_usual_if_idle()

    def _collect_as_usual_if_idle(self) -> None:
        if not (self._has_a_planner or any(each.batch_starts for each in self._served.values())):
            self._seldom_collecting.end()

    def _can_take_a_batch(self, served: _Served, just_planned: _Served | None) -> bool:
        serves_the_isolated = self._isolated is not None and served in self._isolated.steps
        if self._is_stopped or (served.is_set_aside and not serves_the_isolated):
            return False
        if not served.queue.has_inputs or self._room_for(served) <= 0:
            return False
        # A batch with room left waits for its system's next turn, whose inputs may join it.
        may_grow = served is not just_planned and served.has_plans
        return not may_grow or served.queue.selection.has_a_full_batch

    def _room_for(self, served: _Served) -> int:
        """How many more batches of this system could start now."""
        room = served.queue.system.capacity.side_by_side - len(served.batch_starts)
        cores = self._cores_for(served)
        return min(room, self._free_cores // cores) if cores else room

    def _cores_for(self, served: _Served) -> int:
        return min(served.queue.system.capacity.cores_each, self._cores)

    def _shares_for(self, served: _Served) -> int:
        """Among how many batches to share a small load: only over room that nobody else needs."""
        on_cores = [each for each in self._served.values() if self._cores_for(each)]
        rivals = [each for each in on_cores if each is not served] if served in on_cores else []
        if served.has_plans or any(each.has_plans or each.queue.has_inputs for each in rivals):
            return 1
        return self._room_for(served)

    def _start_batch(self, served: _Served) -> None:
        now = time.time()
        for asking in self._served.values():
            if asking is served or served in asking.steps:
                asking.overdue += asking.queue.drop_overdue(now)
        if not served.queue.has_inputs:
            return
        batch = served.queue.take_batch(now, self._shares_for(served))
        started = time.monotonic()
        served.batch_starts.append(started)
        served.last_batch_turn = next(self._turns)
        self._free_cores -= self._cores_for(served)
        deadline, tabs = served.queue.deadline_of(batch), served.queue.tabs_for(batch)
        on_a_lasting_thread(partial(self._decode, served, batch, tabs, started, deadline))

    def _decode(
        self,
        served: _Served,
        batch: list[Input],
        tabs: dict[Input, Tab],
        started: float,
        deadline: float,
    ) -> None:
        def hand_over(early: dict[Input, Any]) -> None:
            with self._lock:
                served.queue.charge(tabs, early)
                served.queue.fill(early)
                self._start_work()

        BATCH_DEADLINE.set(deadline)
        outputs = served.queue.system.batches.decode(batch, tabs, hand_over)
        seconds = time.monotonic() - started
        with self._lock:
            served.queue.charge(tabs, outputs)
            served.queue.fill(outputs)
            served.queue.selection.pace.record(sum(each.size for each in batch), seconds)
            served.batch_starts.remove(started)
            self._free_cores += self._cores_for(served)
            self._start_work()
            self._lock.notify_all()

    def _plan(self) -> None:
        """Be the planner, for as long as any system needs one."""
        while True:
            with self._lock:
                needy = [each for each in self._served.values() if each.needs_the_planner]
                if not needy:
                    self._has_a_planner = False
                    self._collect_as_usual_if_idle()
                    return
                served = min(needy, key=lambda each: each.last_planning_turn)
                served.last_planning_turn = next(self._turns)
                served.turn_start, served.is_planning = time.monotonic(), True
                ready = served.queue.take_ready(may_begin=not self._is_stopped)
            for translation in ready:
                translation.advance()
            with self._lock:
                ended = served.queue.take_back(ready)
                served.is_planning = False
                self._start_work(just_planned=served)
                overdue, served.overdue = served.overdue, []
            _deliver(served, ended, overdue)
            with self._lock:
                served.turn_start = None
                self._lock.notify_all()

    def _wait_for_models(self) -> None:
        for name, served in list(self._served.items()):
            if served.queue.system.capacity.tokens:
                self.wait_for(name, _SECONDS_TO_WAIT_AT_EXIT)


def _deliver(served: _Served, ended: list[PendingTranslation], overdue: list[Finished]) -> None:
    system, finished = served.queue.system, list(overdue)
    for translation in ended:
        assert translation.answer is not None
        groups, jobs = zip(*translation.askers, strict=True)
        finished += map(Finished, groups, system.shared(translation.answer, jobs))
    with _outliving_errors(system.name, "save"):
        system.save()
    if finished:
        with _outliving_errors(system.name, "deliver"):
            served.deliver(finished)


@contextlib.contextmanager
def _outliving_errors(system: str, doing: str) -> Iterator[None]:
    """All systems need the planner. An error's own words may quote a text, and are not logged."""
    try:
        yield
    except Exception as error:
        _log.error("%s could not %s its answers: %s", system, doing, type(error).__name__)


def answer_all(system: LoadedSystem, jobs: Sequence[Job]) -> list[Answer]:
    """Serve only these jobs, which have no deadlines, and wait. The answers are in their order."""
    delivered: SimpleQueue[list[Finished]] = SimpleQueue()
    answers: dict[int, Answer] = {}
    offsets = {job.offset for job in jobs}
    scheduler = Scheduler()
    scheduler.serve(system, delivered.put)
    try:
        scheduler.add(system.name, JobGroup(list(jobs)))
        while len(answers) < len(offsets):
            answers |= {answer.offset: answer for _, answer in delivered.get() if answer}
    finally:
        scheduler.stop()
    return [answers[job.offset] for job in jobs]


_schedulers: WeakSet[Scheduler] = WeakSet()
if hasattr(os, "register_at_fork"):
    # A planner may be at work as the program forks.
    os.register_at_fork(after_in_child=source.forget_all)


@atexit.register
def _stop_all() -> None:
    """A model that is still decoding can crash an interpreter that shuts down around it."""
    schedulers = list(_schedulers)
    for scheduler in schedulers:
        scheduler.stop()
    for scheduler in schedulers:
        scheduler._wait_for_models()
