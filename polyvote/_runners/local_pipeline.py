"""The agent's state machine and the workers' scheduler, joined in one process with no broker.

Callers' threads bring requests, decode threads bring answers, and a timer brings deadlines. Each
holds the lock while it moves the state machine on, and none holds it to load or to decode.
With `[memory]`, what a task has learned is stored before its results are delivered.
"""

import contextlib
import itertools
import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future
from functools import partial

import msgspec
from msgspec.structs import replace

from polyvote._runners.call import Awaited, Submission
from polyvote._runners.runner_memory import RunnerMemory
from polyvote_base.threads import in_background
from polyvote_schemas.ecosystem import Ecosystem
from polyvote_schemas.errors import DownloadError, UsageError
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Result
from polyvote_schemas.work import Job
from polyvote_streams import metrics
from polyvote_streams.hold_report import HoldReport
from polyvote_streams.recall import warn_if_it_approves
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.outbox import Outbox
from polyvote_streams.tasks.pool import Pool
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.verdict import load_detector
from polyvote_text.source import Source
from polyvote_workers.downloads import MissingModel, load_available
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.pivots import load_served
from polyvote_workers.scheduling.scheduler import Scheduler
from polyvote_workers.scheduling.waiting import Finished, JobGroup

_log = logging.getLogger("polyvote")
_CLOSED = "the translator was closed before this call had its results"
# Parsed, a text takes many times its own size. Past this, a waiting request is only its string.
_CHARACTERS_KEPT_PARSED = 2_000_000


class LocalPipeline:
    """`close` ends the calls of its `generation`. Later ones load the systems again."""

    def __init__(self, ecosystem: Ecosystem, rules: Rules) -> None:
        self.generation = 0
        self._ecosystem = ecosystem
        self._rules = rules
        pool = Pool()
        self._dispatcher = Dispatcher(rules, pool=pool, is_embedded=True)
        self._hold_report = HoldReport(rules)
        settings = ecosystem.memory
        self._memory = RunnerMemory(settings, ecosystem, rules, pool) if settings else None
        self._scheduler = Scheduler()
        self._loaded: dict[str, LoadedSystem] = {}
        self._missing: dict[str, DownloadError] = {}
        self._loading = {system: threading.Lock() for system in ecosystem.served}
        # The systems on trial that are being loaded, each with the jobs that await that.
        self._early_jobs: dict[str, list[Job]] = {}
        self._offsets = itertools.count()
        self._awaited: dict[int, Awaited] = {}
        # Held from a request's arrival to its result, so that every layer finds the same one.
        self._sources: dict[int, Source] = {}
        self._characters_awaited = 0
        self._timer: threading.Timer | None = None
        self._timer_due = math.inf
        self._lock = threading.Lock()
        self._to_abandon: list[int] = []

    def load(self, pairs: Iterable[Pair], generation: int) -> None:
        """Load the pairs' systems and judges in this thread. Only those who need one wait."""
        groups, judges = [], []
        for pair in pairs:
            names = self._rules.systems_by_pair[pair]
            # Each was warned of once. It is an error only for a pair that has no other.
            groups.append([name for name in names if name not in self._missing] or names)
            if (judge := self._rules.judges.get(pair)) and judge not in self._missing:
                judges.append(judge)
            for trial in self._rules.trials.get(pair, ()):
                self._begin_to_load(trial, generation)
        _, errors = load_available(groups, partial(self._load, generation), judges)
        with self._lock:
            self._require_open(generation)
            for name in errors.keys() - self._loaded.keys():
                self._missing[name] = errors[name]
                self._serve_as_missing(name)

    def _serve_as_missing(self, name: str) -> None:
        its_pairs = self._ecosystem.served[name].language_pairs()
        self._serve(LoadedSystem(name, MissingModel(), its_pairs))

    def _begin_to_load(self, trial: str, generation: int) -> None:
        """In the background, since no request may wait for a trial, or fail because of one."""
        with self._lock:
            self._require_open(generation)
            if trial not in self._loaded and trial not in self._early_jobs:
                self._early_jobs[trial] = []
                in_background(partial(self._load_trial, trial, generation))

    def _load_trial(self, trial: str, generation: int) -> None:
        try:
            self._load(generation, trial)
        except Exception as error:
            with self._lock:
                if generation == self.generation:
                    _log.warning("going on without the trial of %s. %s", trial, error)
                    self._serve_as_missing(trial)

    def takes_context(self, pair: Pair) -> bool:
        self.load([pair], self.generation)
        names = {*self._rules.systems_by_pair[pair], self._rules.judges.get(pair)}
        with self._lock:
            loaded = [each for each in self._loaded.values() if each.name in names]
        return any(each.takes_context(pair) for each in loaded)

    def sources_of(self, task: str) -> dict[str, str]:
        """By target, the source of the task's latest request."""
        with self._lock:
            if task in self._dispatcher.tasks:
                return dict(self._dispatcher.tasks[task].state.sources)
            return self._memory.state_of(task, time.time()).sources if self._memory else {}

    def _load(self, generation: int, name: str) -> LoadedSystem:
        with self._loading[name]:
            self._require_open(generation)
            if name in self._missing:
                raise self._missing[name]
            if loaded := self._loaded.get(name):
                return loaded
            system = load_served(self._ecosystem, name, partial(self._load, generation))
            load_detector(self._rules)
            with self._lock:
                self._require_open(generation)
                self._serve(system)
            return system

    def _serve(self, system: LoadedSystem) -> None:
        if system.name not in self._loaded:
            self._scheduler.serve(system, partial(self._take_answers, system.name))
            self._loaded[system.name] = system
            if early_jobs := self._early_jobs.pop(system.name, None):
                self._scheduler.add(system.name, JobGroup(early_jobs))
            if self._memory:
                self._memory.note_loaded(system.name, system.fingerprints)

    def accept(self, submissions: list[Submission], generation: int) -> dict[int, Awaited]:
        """Return what each submission's caller waits on, by its offset."""
        self._require_open(generation)
        now = time.time()
        entries = [_received(submission.entry, now) for submission in submissions]
        with self._lock:
            self._require_open(generation)
            self._forget_expired(now)
        if self._memory:
            # It parses each entry now. Those that are held until they are accepted stay parsed.
            _held = self._sources_with_room(entries)
            entries = self._memory.take_in([each.task for each in submissions], entries, now)
        else:
            for entry in entries:
                warn_if_it_approves(entry)
        accepted: dict[int, Awaited] = {}
        with self._changing():
            self._require_open(generation)
            if self._memory:
                self._memory.refresh_pool(entries)
            try:
                for submission, unnumbered in zip(submissions, entries, strict=True):
                    if self._memory and submission.task not in self._dispatcher.tasks:
                        state = self._memory.state_of(submission.task, now)
                        self._dispatcher.restore(submission.task, state)
                    entry = replace(unnumbered, offset=next(self._offsets))
                    if self._memory:
                        entry = self._memory.with_earlier_winner(entry, self._dispatcher.health)
                    accepted[entry.offset] = self._awaited[entry.offset] = Future()
                    self._sources[entry.offset] = Source.of(entry.text, entry.format)
                    self._characters_awaited += len(entry.text)
                    self._dispatcher.accept(submission.task, entry)
                    self._touch(submission.task, now)
            except Exception:
                # Nobody else knows of these.
                self._to_abandon += accepted
                raise
        return accepted

    def _sources_with_room(self, entries: list[Entry]) -> list[Source]:
        room = _CHARACTERS_KEPT_PARSED - self._characters_awaited
        sources = []
        for entry in entries:
            room -= len(entry.text)
            if room < 0:
                break
            sources.append(Source.of(entry.text, entry.format))
        return sources

    def abandon(self, offsets: Collection[int]) -> None:
        """Decode no more for these requests."""
        with self._errors_to_callers(), self._changing():
            self._to_abandon += offsets

    def close(self) -> None:
        with self._changing():
            self.generation += 1
            self._to_abandon += self._awaited
            self._fail_callers(UsageError(_CLOSED))
            self._scheduler.stop()
            self._scheduler = Scheduler()
            self._loaded = {}
            self._missing = {}
            self._early_jobs = {}
        if self._memory:
            with self._lock:
                self._memory.close()

    def _require_open(self, generation: int) -> None:
        if generation != self.generation:
            raise UsageError(_CLOSED)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """Hold the lock, and afterwards carry out what the block has led to."""
        with self._lock:
            try:
                # So that a rest is timed from its system's last error.
                self._dispatcher.health.pass_time(time.monotonic())
                yield
            finally:
                self._advance()

    def _take_answers(self, system: str, finished: list[Finished]) -> None:
        with self._errors_to_callers(), self._changing():
            for _, answer in finished:
                if answer is not None:
                    self._dispatcher.answer(system, answer)

    def _on_time(self) -> None:
        with self._errors_to_callers(), self._changing():
            # So that it is set again, even if it has rung early.
            self._set_timer(math.inf)

    @contextlib.contextmanager
    def _errors_to_callers(self) -> Iterator[None]:
        """In a background thread an error would be lost, and they would wait for ever."""
        try:
            yield
        except Exception as error:
            with self._lock:
                self._fail_callers(error)

    def _fail_callers(self, error: Exception) -> None:
        for awaited in self._awaited.values():
            if not awaited.done():
                awaited.set_exception(error)

    def _advance(self) -> None:
        """Move the state machine on, queue its jobs, and deliver its results."""
        self._withdraw_abandoned()
        now = time.time()
        self._dispatcher.pass_time(now)
        self._dispatcher.work()
        outbox = self._dispatcher.take_outbox()
        for system, jobs in outbox.jobs.items():
            wanted = [job for job in jobs if job.offset not in self._dispatcher.abandoned]
            if system in self._early_jobs:
                self._early_jobs[system] += wanted
            # Only a trial's job can follow `close`.
            elif wanted and (system in self._loaded or not wanted[0].is_trial):
                self._scheduler.add(system, JobGroup(wanted))
        self._keep_lessons(outbox, now)
        if self._memory:
            self._memory.keep_winners(outbox.results, now)
            self._count_repeats([each.result for each in outbox.results if each.result.repeat])
        abandoned = self._dispatcher.abandoned
        awaited = [each for each in outbox.results if each.entry.offset not in abandoned]
        metrics.count(awaited, outbox.feedback, self._rules, now)
        for encoded in outbox.results_to_send():
            meta = msgspec.json.decode(encoded.entry.meta)
            self._deliver(encoded.entry.offset, replace(encoded.result, meta=meta))
        for encoded in outbox.results:
            self._let_go(encoded.entry.offset)
        for learned in outbox.feedback:
            self._deliver(learned.entry.offset, None)
            self._let_go(learned.entry.offset)
        self._hold_report.update([self._dispatcher], now)
        due = self._dispatcher.next_deadline
        self._set_timer(math.inf if due is None else due)

    def _keep_lessons(self, outbox: Outbox, now: float) -> None:
        """An idle task then lives in the file alone, where another process may use or erase it."""
        names = outbox.tasks()
        for name in names:
            self._touch(name, now)
        tasks = [self._dispatcher.tasks[name] for name in names]
        if self._memory and tasks and self._memory.save(tasks, outbox.taught_keys(), now):
            for task in tasks:
                if task.is_idle:
                    del self._dispatcher.tasks[task.name]

    def _count_repeats(self, repeats: list[Result]) -> None:
        """In the bill, each of their candidates is a cache hit."""
        counts = Counter(
            (each.system, self._rules.pair_for(result.source, result.target), result.scope)
            for result in repeats
            for each in result.candidates
            if not each.error
        )
        for (name, pair, scope), count in counts.items():
            if (system := self._loaded.get(name)) and isinstance(pair, Pair):
                system.count_repeats(count, pair, scope)

    def _withdraw_abandoned(self) -> None:
        given_up, self._to_abandon = self._to_abandon, []
        if offsets := self._awaited.keys() & given_up:
            self._dispatcher.abandoned |= offsets
            for system in self._loaded:
                self._scheduler.withdraw(system, lambda queued: queued.job.offset in offsets)

    def _deliver(self, offset: int, result: Result | None) -> None:
        if not (awaited := self._awaited[offset]).done():
            awaited.set_result(result)

    def _let_go(self, offset: int) -> None:
        self._dispatcher.abandoned.discard(offset)
        self._characters_awaited -= len(self._sources.pop(offset).text)
        del self._awaited[offset]

    def _set_timer(self, due: float) -> None:
        # Each timer is a thread, so one that will ring early is left to ring, and is set again.
        if due == self._timer_due or self._timer_due < due < math.inf:
            return
        if self._timer is not None:
            self._timer.cancel()
        self._timer, self._timer_due = None, due
        if due < math.inf:
            seconds = min(due - time.time(), threading.TIMEOUT_MAX)
            self._timer = threading.Timer(seconds, self._on_time)
            self._timer.daemon = True
            self._timer.start()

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
        if self._memory:
            self._memory.erase_expired(now, in_use=self._dispatcher.tasks)


def _received(entry: Entry, now: float) -> Entry:
    """A submission's entry, with its times counted from now."""
    deadline = None if entry.deadline is None else now + entry.deadline
    return replace(entry, received_at=now, deadline=deadline)
