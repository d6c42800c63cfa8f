"""One owned partition: records go in, and a `Step` of writes comes out. It writes nothing."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from polyvote_schemas.errors import PipelineError
from polyvote_schemas.work import Answers, CandidatesRecord, Forget, Heartbeat, Tick
from polyvote_streams.agent.lookup_queue import LookupQueue, is_slow_to_look_up
from polyvote_streams.agent.store import PoolStore, Store, TableWrites
from polyvote_streams.agent.table_format import TaskKey, is_pool_key, is_task_key
from polyvote_streams.recall import Recall, warn_if_it_approves
from polyvote_streams.repeats import Repeats
from polyvote_streams.tasks.auto_source import needs_detection, with_detected_source
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.intake import Entry, UnreadableError, read_entry, read_task
from polyvote_streams.tasks.look_ahead import LookAhead
from polyvote_streams.tasks.outbox import Outbox
from polyvote_streams.tasks.pool import Pool
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.state import TaskState
from polyvote_streams.tasks.turns import Budget
from polyvote_text.source import Source

_log = logging.getLogger(__name__)
_decode_candidates_record = msgspec.json.Decoder(CandidatesRecord).decode
_EXPIRIES_PER_STEP = 5000
# With its task, which is all the weight when each of many tasks has one short request.
_OPEN_VOTE_BYTES = 8000


class Record(NamedTuple):
    offset: int
    key: bytes | None
    value: bytes | None
    traceparent: bytes | None = None


class Offsets(NamedTuple):
    """Where a successor must start to read."""

    requests: int
    candidates: int


class Step(NamedTuple):
    """What one step has to write.

    Send `outbox` and `rejections`, then write `table`. Only then may `offsets` be committed.
    """

    outbox: Outbox
    rejections: list[tuple[Record, UnreadableError]]
    table: TableWrites
    offsets: Offsets
    epoch: int
    expired_tasks: list[str]


class _Idle(NamedTuple):
    since: float
    last_offset: int


class Partition:
    def __init__(
        self,
        rules: Rules,
        table: Mapping[bytes, bytes],
        number: int,
        epoch: int,
        start: Offsets,
        pool: Pool,
        look_ahead: LookAhead,
        recall: Recall | None = None,
        repeats: Repeats | None = None,
    ) -> None:
        self.number = number
        self.epoch = epoch
        self.dispatcher = Dispatcher(rules, number, pool, look_ahead)
        self.store = Store(table, number, epoch, rules.voting.policy)
        self._pool_store = PoolStore(pool, table, number)
        self.next_request = start.requests
        self.next_candidate = start.candidates
        self.committed = start
        # When the newest tick that has come back was sent. Until one has, this is a replay.
        self.caught_up_at: float | None = None
        self._rules = rules
        self._recall = recall
        self._repeats = repeats
        self._lookups = LookupQueue()
        self._last_step_had_lookups = False
        # Held for one step, so that a request that need not wait is parsed only by the memory.
        self._looked_up: list[Source] = []
        self._expiry_seconds = rules.voting.expiry_seconds
        self._accepted: dict[str, list[Entry]] = {}
        self._rejections: list[tuple[Record, UnreadableError]] = []
        # Idle tasks live in the table alone. They are listed here, the longest idle first.
        self._idle: dict[str, _Idle] = {}
        # Candidates are not copied to the table: a successor reads them again from their topic.
        # This holds, by request, the first record that it would need, the oldest first.
        self._needed_records: dict[int, int] = {}

    @property
    def task_count(self) -> int:
        return len(self._idle) + len(self.dispatcher.tasks)

    @property
    def held_bytes(self) -> int:
        """About how much memory the unanswered requests take."""
        waiting_bytes = self.store.waiting_bytes + self._lookups.held_bytes
        return waiting_bytes + _OPEN_VOTE_BYTES * self.dispatcher.open_votes

    @property
    def backlog(self) -> int:
        """The requests that are read, and have no result yet."""
        states = [task.state for task in self.dispatcher.tasks.values()]
        return len(self._lookups) + sum(state.accepted - state.settled for state in states)

    @property
    def has_lookups(self) -> bool:
        return bool(self._lookups)

    @property
    def has_work(self) -> bool:
        """Whether the last step has left some for the next."""
        return self.dispatcher.has_work or self.has_lookups

    def recover(self, keys: Sequence[bytes], end_of_requests: int) -> TableWrites:
        """Take up the stored pool and tasks. The writes must be durable before the first step."""
        self._pool_store.recover(filter(is_pool_key, keys))
        idle = {}
        task_keys = map(TaskKey.parse, filter(is_task_key, keys))
        for task, state, waiting in self.store.recover(task_keys):
            if state.last_offset >= end_of_requests:
                raise PipelineError(
                    f"the changelog knows requests that partition {self.number} of the requests "
                    "topic does not; if that topic was deleted, delete the changelog too"
                )
            if waiting:
                self.dispatcher.restore(task, state, waiting)
            else:
                idle[task] = _Idle(state.active_at, state.last_offset)
        self._idle = dict(sorted(idle.items(), key=lambda item: item[1]))
        return self.store.take_writes()

    def read_request(self, record: Record, now: float) -> None:
        self.next_request = record.offset + 1
        try:
            task = read_task(record.key)
            entry = read_entry(record.value, record.offset, now, record.traceparent)
            if entry.translation is not None:
                # What feedback approves counts for every later request, so it waits for no turn.
                for earlier in self._lookups.take_all_of(task):
                    self._accept(task, earlier)
                entry = self._with_source(task, entry)
                self._rules.check_feedback(entry)
        except UnreadableError as error:
            self._rejections.append((record, error))
            return
        if entry.translation is not None:
            self._accept(task, entry)
        elif task in self._lookups or (
            is_slow_to_look_up(entry) and (self._recall or needs_detection(entry))
        ):
            self._lookups.add(task, entry)
        else:
            self._accept(task, entry)

    def _state_of(self, task: str) -> TaskState | None:
        if task in self._idle:
            return self.store.load(task)
        return self.dispatcher.tasks[task].state if task in self.dispatcher.tasks else None

    def _with_source(self, task: str, entry: Entry) -> Entry:
        if not needs_detection(entry):
            return entry
        state = self._state_of(task) or TaskState()
        return with_detected_source(entry, self._rules, state.sources.get(entry.target))

    def _accept(self, task: str, entry: Entry) -> None:
        """Give the entry to its task, with what the memory has for it."""
        if task in self._idle:
            if entry.offset <= self._idle[task].last_offset:
                return
            del self._idle[task]
            self.dispatcher.restore(task, self.store.load(task))
        elif task not in self.dispatcher.tasks:
            self.dispatcher.restore(task, TaskState(first_offset=entry.offset))
        entry = self._with_source(task, entry)
        if self._recall is None:
            warn_if_it_approves(entry)
        elif entry.offset > self.dispatcher.tasks[task].state.last_offset:
            self._looked_up.append(Source.of(entry.text, entry.format))
            # Feedback that is read again must not undo a later approval, or an erasure.
            entry = self._recall.take_in(task, entry)
            if self._repeats:
                entry = self._repeats.looked_up(entry, self.dispatcher.health)
        if self.dispatcher.accept(task, entry):
            self._accepted.setdefault(task, []).append(entry)

    def read_candidates(self, record: Record) -> None:
        self.next_candidate = record.offset + 1
        try:
            message = _decode_candidates_record(record.value or b"")
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            _log.warning("skipped unreadable candidates record %d:%d", self.number, record.offset)
            return
        match message:
            case Answers(system, answers, mark):
                for answer in answers:
                    if self.dispatcher.answer(system, answer):
                        self._needed_records.setdefault(answer.offset, record.offset)
                if mark and mark.epoch == self.epoch:
                    self.dispatcher.health.returned(system, mark)
            case Heartbeat(busy, idle):
                for system in busy + idle:
                    self.dispatcher.health.heard(system, busy=system in busy)
            case Tick(epoch, time) if epoch == self.epoch:
                self.caught_up_at = time
                self.dispatcher.tick(time)
            case Forget(task, offset, turns):
                self._forget(task, offset, turns)

    def _forget(self, task: str, offset: int, turns: tuple[int, ...]) -> None:
        """Erase the `turns` of its history, or else all that was learned.

        An idle task that is erased whole then expires at once; a busy one keeps its place.
        """
        state = self._state_of(task)
        if state is None or state.first_offset > offset:
            return
        if turns:
            state.history = [turn for turn in state.history if turn.place not in turns]
        else:
            state.forget()
        if task not in self._idle:
            # So that the next step saves it.
            self._accepted.setdefault(task, [])
            return
        if not turns:
            state.active_at = 0
            del self._idle[task]
            # To the front, where the longest idle are.
            self._idle = {task: _Idle(0, state.last_offset)} | self._idle
        self.store.save(task, state, [])

    def step(self, now: float, budget: Budget | None = None) -> Step:
        """Do the work that the records have led to, as far as the budget goes."""
        budget = budget or Budget()
        self._look_up_pages(budget)
        if self.caught_up_at is not None:
            self.dispatcher.pass_time(now)
        served = self.dispatcher.work(budget)
        self._looked_up = []
        expired_tasks = self._expire(now)
        outbox = self.dispatcher.take_outbox()
        # The tasks to save, each with the entries that it has accepted since the last step.
        changed = self._accepted
        self._accepted = {}
        if self._rules.voting.share:
            # What a request takes from the pool as it is opened must be stored with its task.
            changed = {name: [] for name in sorted(served)} | changed
        for name in outbox.held_tasks:
            changed.setdefault(name, [])
        for encoded in outbox.results:
            changed.setdefault(encoded.result.task, [])
            self._needed_records.pop(encoded.entry.offset, None)
        for learned in outbox.feedback:
            changed.setdefault(learned.task, [])
            self._needed_records.pop(learned.entry.offset, None)
        for name, newest in changed.items():
            task = self.dispatcher.tasks[name]
            task.state.active_at = now
            self.store.save(name, task.state, newest)
            if task.is_idle:
                del self.dispatcher.tasks[name]
                self._idle[name] = _Idle(now, task.state.last_offset)
        rejections = self._rejections
        self._rejections = []
        writes = self.store.take_writes()
        if self._rules.voting.share:
            self._pool_store.save(outbox.taught_keys(), writes)
        offsets = self._successors_start()
        return Step(outbox, rejections, writes, offsets, self.epoch, expired_tasks)

    def _look_up_pages(self, budget: Budget) -> None:
        """Leave every other step to the votes, or a run of pages would give them no turn."""
        is_for_votes = self._last_step_had_lookups and self.dispatcher.has_work
        pages = [] if is_for_votes else list(self._lookups.take(budget))
        self._last_step_had_lookups = bool(pages)
        for name, entry in pages:
            self._accept(name, entry)

    def _successors_start(self) -> Offsets:
        """The first record of each topic that is still needed, and is not in the table."""
        first_to_look_up = self._lookups.first_offset
        return Offsets(
            self.next_request if first_to_look_up is None else first_to_look_up,
            next(iter(self._needed_records.values()), self.next_candidate),
        )

    def _expire(self, now: float) -> list[str]:
        """Delete the tasks that have been idle too long, and return them.

        A task whose requests could still be replayed stays, or they would count as new.
        """
        expired: list[str] = []
        for task, idle in self._idle.items():
            is_due = now - idle.since >= self._expiry_seconds
            is_committed = idle.last_offset < self.committed.requests
            if not (is_due and is_committed) or len(expired) == _EXPIRIES_PER_STEP:
                break
            expired.append(task)
        for task in expired:
            del self._idle[task]
            self.store.delete(task)
        return expired
