"""The state machine's front: events for one partition's tasks go in, jobs and results come out.

An event only notes what has happened. All that is costly waits for `work`, which gives the tasks
their turns. No result depends on when that is called, or on its budget.
"""

import math
from collections.abc import Iterable

from msgspec.structs import replace

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Answer, Job
from polyvote_streams.tasks.election import Election
from polyvote_streams.tasks.health import Health
from polyvote_streams.tasks.holding import CANARY, Held, Holding, Review
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.look_ahead import LookAhead
from polyvote_streams.tasks.outbox import Outbox
from polyvote_streams.tasks.pending import EncodedResult, Pending
from polyvote_streams.tasks.pool import Pool
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.state import TaskState
from polyvote_streams.tasks.task import Task, Turn
from polyvote_streams.tasks.trials import FIRST_NUMBER, Trials
from polyvote_streams.tasks.turns import Budget, Turns, work_of
from polyvote_streams.tasks.verdict import Verdict

_SILENT = Failure("silent", "the system's worker is not running, or is stuck", retryable=True)
_TOO_LATE = Failure("deadline_exceeded", "no answer before the request's deadline", retryable=True)


class Dispatcher:
    """Holds a partition's tasks, and gives each event to the request that it concerns."""

    def __init__(
        self,
        rules: Rules,
        partition: int = 0,
        pool: Pool | None = None,
        look_ahead: LookAhead | None = None,
        is_embedded: bool = False,
    ) -> None:
        """Dispatchers that are given the same `pool` learn from each other, with `share`."""
        self.tasks: dict[str, Task] = {}
        self.health = Health(rules.served_names, rules.voting, is_embedded)
        self.holding = Holding(self.health, rules.voting.hold_seconds)
        # The offsets of requests whose caller has gone. They count as past their deadline.
        self.abandoned: set[int] = set()
        self._rules = rules
        self._partition = partition
        self._pool = pool or Pool()
        self._look_ahead = look_ahead or LookAhead(rules)
        self._trials = Trials(rules, self.health, self._job_for) if rules.trials else None
        self._turns = Turns()
        self._outbox = Outbox()
        # By offset: every request that is not settled, and those of them that have had a job.
        self._pending: dict[int, Pending] = {}
        self._under_way: dict[int, Pending] = {}
        # By offset, for the elections that await a system.
        self._deadlines: dict[int, float] = {}
        # By task, when a request will next wait for those before it no longer.
        self._impatient_at: dict[str, float] = {}
        self._now = 0.0

    @property
    def has_work(self) -> bool:
        return bool(self._turns)

    @property
    def next_deadline(self) -> float | None:
        """When `pass_time` will next have something to do."""
        times = [*self._deadlines.values(), *self._impatient_at.values()]
        return min([*times, self.holding.due_at] if self.holding.held else times, default=None)

    @property
    def open_votes(self) -> int:
        """With one for each task that awaits a turn, which may open one."""
        return len(self._under_way) + len(self._turns)

    def take_outbox(self) -> Outbox:
        outbox = self._outbox
        self._outbox = Outbox()
        if self._trials:
            for system, job in self._trials.take_jobs():
                outbox.jobs[system].append(job)
        return outbox

    def restore(self, name: str, state: TaskState, waiting: Iterable[Entry] = ()) -> Task:
        """Take up a stored task. Its round is opened at once, since answers may come next."""
        task = self.tasks[name] = Task(name, state, self._rules, self._pool, self._look_ahead)
        for entry in waiting:
            self._pending[entry.offset] = task.queue(entry)
        if not task.is_idle:
            self._await_former_jobs(task)
            self._offer_turn(task)
        return task

    def accept(self, name: str, entry: Entry) -> bool:
        """Add a request to its task. Return False for one that was applied before."""
        task = self.tasks.get(name) or self.restore(name, TaskState())
        pending = task.accept(entry)
        if pending is None:
            return False
        self._pending[entry.offset] = pending
        self._offer_turn(task)
        return True

    def answer(self, system: str, answer: Answer) -> bool:
        """Take a candidate. Return False if it is of no use: it is a repeat, or too late."""
        self.health.heard(system, busy=True)
        if answer.offset <= FIRST_NUMBER and self._trials:
            self._trials.answer(system, answer)
            return False
        if answer.offset == CANARY:
            self.holding.canary_answered(system, answer.outcome)
            return False
        if self.holding.held:
            self.holding.answered(system, answer.offset)
        pending = self._pending.get(answer.offset)
        if pending is None or not self._is_of_use(system, answer, pending):
            return False
        self.health.dismissed(system, answer.offset)
        if answer.calls:
            pending.paid += ((system, answer),)
        if isinstance(answer.outcome, str):
            pending.work += work_of(answer.outcome, pending.entry.format)
        if pending.election and system in pending.election.awaited:
            self._record(pending.election, system, answer)
            self._continue(pending, pending.election)
        else:
            pending.ahead[system] = answer
            if answer.offset in self.holding.held:
                self._note_health(system, answer)
                self._forget_outages(pending)
        return True

    def tick(self, time: float) -> None:
        """Replace the systems that have fallen silent, and resend the jobs that are lost."""
        self.health.tick(time)
        if silent := set(filter(self.health.is_silent, self._rules.served_names)):
            for pending in self._under_way.values():
                self._give_up_on(silent, pending)
        for system, offset in self.health.lost_jobs():
            pending = self._pending[offset]
            if pending.election and system not in pending.election.awaited:
                # Its election has gone on without it, or is held, and will ask again if it must.
                del pending.ahead[system]
                self.health.dismissed(system, offset)
            else:
                self._send_job(system, pending)
        self._outbox.marks |= self.health.take_marks()

    def pass_time(self, now: float) -> None:
        """End the votes whose deadline has come, and wake the requests that can wait no longer."""
        self._now = now
        if self._trials:
            self._trials.pass_time(now)
        if review := self.holding.review(now, self.abandoned):
            self._carry_out(review)
        overdue = {offset for offset, due in self._deadlines.items() if due <= now}
        for offset in sorted(overdue | (self.abandoned & self._under_way.keys())):
            pending = self._pending[offset]
            if pending.election and pending.election.awaited:
                self._ask(pending, pending.election)
                self._offer_turn(self.tasks[pending.task])
        for name in [name for name, due in self._impatient_at.items() if due <= now]:
            self._offer_turn(self.tasks[name])

    def work(self, budget: Budget | None = None) -> set[str]:
        """Give tasks their turns, as far as any budget goes. Return those that had one."""
        budget = budget or Budget(math.inf)
        served = set()
        while (name := self._turns.first) is not None:
            task = self.tasks[name]
            # Anew, since the task may have other work by now than it asked a turn for, or none.
            turn, work = task.next_turn(self._now) or (None, 0)
            if not self._turns.take(work, budget):
                break
            while turn:
                self._take_turn(task, turn)
                turn, work = task.next_turn(self._now) or (None, 0)
                if turn and not self._turns.take_another(work, budget):
                    break
            served.add(name)
            self._offer_turn(task)
        return served

    def _await_former_jobs(self, task: Task) -> None:
        """Await the jobs that the task's last owner was certain to send, and send none."""
        outbox = self.take_outbox()
        while task.can_open(now=-math.inf):
            self._take_turn(task, Turn.OPEN)
        while task.can_look_ahead(may_guess=False):
            self._take_turn(task, Turn.LOOK_AHEAD)
        self._outbox = outbox

    def _is_of_use(self, system: str, answer: Answer, pending: Pending) -> bool:
        if system in pending.ahead:
            return pending.ahead[system] is None
        election, health = pending.election, self.health
        if election and election.has_asked(system) and not election.may_ask_again(system, health):
            return election.awaits(system, answer)
        # The task's last owner may have asked for it, and this one may yet want it.
        return isinstance(answer.outcome, str) and system in self._rules.served_names

    def _offer_turn(self, task: Task) -> None:
        """Queue the task for a turn, if it can do anything."""
        if (impatient_at := task.impatient_at) < math.inf:
            self._impatient_at[task.name] = impatient_at
        else:
            self._impatient_at.pop(task.name, None)
        if task.name not in self._turns and (next_turn := task.next_turn(self._now)):
            self._turns.add(task.name, work=next_turn[1])

    def _take_turn(self, task: Task, turn: Turn) -> None:
        if turn is Turn.SETTLE:
            self._settle(task)
        elif turn is Turn.LEAVE:
            pending, verdict = task.leave()
            pending.early_result = self._result_of(pending, verdict)
            self._outbox.early_results.append(pending.early_result)
        elif turn is Turn.READ_AHEAD:
            task.read_ahead()
        elif turn is Turn.LOOK_AHEAD:
            self._ask_ahead(*task.look_ahead())
        else:
            pending = task.open() if turn is Turn.OPEN else task.to_review.popleft()
            if pending.election:
                self._ask(pending, pending.election)

    def _continue(self, pending: Pending, election: Election) -> None:
        """Go on after an answer. Comparing candidates is costly, so that waits for a turn.

        So does calling the judge, whose answer a new owner may be about to read.
        """
        task = self.tasks[pending.task]
        if election.must_review:
            self._deadlines.pop(pending.entry.offset, None)
            task.to_review.append(pending)
        else:
            self._ask(pending, election)
        if not election.awaited:
            self._offer_turn(task)

    def _ask(self, pending: Pending, election: Election) -> None:
        """Fill the election's empty seats. A system that was asked ahead is not asked again."""
        entry, ahead = pending.entry, pending.ahead
        election.is_overdue = election.is_overdue or self._is_overdue(entry, election.deadline)
        while called := election.call(self.health, ahead, self._now):
            for system in called:
                if system not in ahead:
                    self._send_job(system, pending)
                elif (answer := ahead.pop(system)) and election.awaits(system, answer):
                    self._record(election, system, answer, is_fresh=False)
                elif answer:
                    self._send_job(system, pending)
        if self._trials:
            self._trials.follow(pending)
        if pending.at_risk:
            self._look_ahead.called(pending)
        if election.is_overdue:
            self._end_at_deadline(pending, election)
        if election.deadline is not None and election.awaited:
            self._deadlines[entry.offset] = election.deadline
        else:
            self._deadlines.pop(entry.offset, None)
        if not election.awaited:
            self._hold_if_all_are_down(pending, election)
            if not election.is_held:
                self.tasks[pending.task].let_leave(pending)

    def _hold_if_all_are_down(self, pending: Pending, election: Election) -> None:
        if not (down := election.systems_to_wait_for(self.health)):
            return
        offset = pending.entry.offset
        systems = {each for each in down if not self.holding.is_struck_out(each, offset)}
        if systems and self._rules.voting.hold_seconds:
            self._under_way[offset] = pending
            self.holding.hold(pending, self.tasks[pending.task].state, systems)

    def _carry_out(self, review: Review) -> None:
        self._outbox.held_tasks |= review.tasks
        if review.released:
            for pending in self._under_way.values():
                self._forget_outages(pending)
        for held in review.released:
            task = self.tasks[held.pending.task]
            held.election.resume(held.systems)
            task.to_review.append(held.pending)
            self._offer_turn(task)
        for held in review.expired:
            self._end_in_vain(held)
        for system, pending in review.probes:
            pending.ahead[system] = None
            self._send_job(system, pending)
        for system, canary in review.canaries:
            self._outbox.jobs[system].append(canary)

    def _end_in_vain(self, held: Held) -> None:
        down = ", ".join(f"{each} ({self.health.cause(each)})" for each in sorted(held.systems))
        held.election.is_held = False
        held.election.outwaited = f"{down} stayed down for {held.ends_at - held.since:.0f} s"
        task = self.tasks[held.pending.task]
        task.let_leave(held.pending)
        self._offer_turn(task)

    def _forget_outages(self, pending: Pending) -> None:
        """Drop its failures that no election has used, so that their systems are asked anew."""
        for system, answer in list(pending.ahead.items()):
            failure = answer and answer.outcome
            if isinstance(failure, Failure) and self.health.may_pass(system, failure):
                del pending.ahead[system]

    def _ask_ahead(self, pending: Pending, likely: list[str]) -> None:
        entry = pending.entry
        if not isinstance(pending.route, Pair) or self._is_overdue(entry, entry.deadline):
            return
        if self._trials:
            self._trials.foresee(pending, pending.route)
        is_resting = self.health.is_resting
        unasked = [each for each in likely if each not in pending.ahead and not is_resting(each)]
        for system in self._look_ahead.stake(pending, pending.route, unasked):
            pending.ahead[system] = None
            self._send_job(system, pending)

    def _record(
        self, election: Election, system: str, answer: Answer, is_fresh: bool = True
    ) -> None:
        # Only now, so that an answer that is never used leaves no mark on its system's health.
        if isinstance(answer.outcome, Failure):
            was_working = not self.health.is_down(system)
            self._note_health(system, answer)
            if was_working and self.health.is_down(system):
                self.holding.strike(system, answer.offset)
        elif is_fresh or not self.holding.held:
            self._note_health(system, answer)
        election.record(system, answer)

    def _note_health(self, system: str, answer: Answer) -> None:
        # A cache answers while its system is down.
        if not answer.reused:
            self.health.answered(system, answer.outcome)

    def _give_up_on(self, silent: set[str], pending: Pending) -> None:
        """Their jobs stay in their topics. If the request is held, those are not sent again."""
        if (election := pending.election) and (awaited := silent & election.awaited):
            for system in awaited:
                pending.ahead[system] = None
                election.record(system, Answer(pending.entry.offset, _SILENT))
            self._continue(pending, election)

    def _end_at_deadline(self, pending: Pending, election: Election) -> None:
        for system in list(election.awaited):
            self.health.dismissed(system, pending.entry.offset)
            election.record(system, Answer(pending.entry.offset, _TOO_LATE))

    def _settle(self, task: Task) -> None:
        pending, verdict = task.settle()
        offset = pending.entry.offset
        del self._pending[offset]
        self._under_way.pop(offset, None)
        for system, answer in pending.ahead.items():
            self.health.dismissed(system, offset)
            if answer is None and self.health.is_silent(system):
                self._outbox.withdrawn.setdefault(system, []).append(offset)
        self.holding.settled(pending, task)
        self._look_ahead.settled(pending)
        if pending.entry.translation is not None:
            self._outbox.feedback.append(pending.as_feedback())
        else:
            self._outbox.results.append(self._result_of(pending, verdict))

    def _result_of(self, pending: Pending, verdict: Verdict) -> EncodedResult:
        result = pending.as_result(verdict, self._partition, self._rules.priced_names)
        return self._trials.added_to(result) if self._trials and not result.has_left else result

    def _is_overdue(self, entry: Entry, deadline: float | None) -> bool:
        if entry.offset in self.abandoned:
            return True
        return deadline is not None and deadline <= self._now

    def _send_job(self, system: str, pending: Pending) -> None:
        election, offset = pending.election, pending.entry.offset
        if election and election.judgement and system in election.awaited:
            job = self._job_for(system, pending, election.judgement.translations)
            job = replace(job, deadline=election.deadline)
        else:
            job = self._job_for(system, pending, ())
        self._outbox.jobs[system].append(job)
        self._under_way[offset] = pending
        self.health.asked(system, offset)

    def _job_for(self, system: str, pending: Pending, translations: tuple[str, ...]) -> Job:
        """With `translations`, it is a job for a judge."""
        entry, is_feedback = pending.entry, pending.entry.translation is not None
        assert isinstance(pending.route, Pair)
        job = Job(
            entry.offset,
            pending.route,
            entry.text,
            entry.format,
            entry.deadline,
            is_feedback,
            entry.scope,
            entry.examples if system in self._rules.chat_systems else (),
            entry.approved_units,
            is_unpublished=is_feedback and not entry.approve,
            brief=self._rules.briefing.brief_for(system, entry, pending.route, pending.history),
        )
        if not translations:
            return job
        # The candidates hold those units' words, which may be one task's feedback.
        is_unpublished = job.is_unpublished or bool(entry.approved_units)
        return replace(
            job, translations=translations, approved_units=(), is_unpublished=is_unpublished
        )
