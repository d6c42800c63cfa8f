"""A dispatcher that puts its costly work off until `work` is called, and then does it in turns.

Results are those of `Dispatcher`, since none depends on timing.
"""

from collections import OrderedDict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from polyvote_schemas.work import Answer
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.election import Election
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.pool import Pool
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.state import TaskState
from polyvote_streams.tasks.task import Opened, Task
from polyvote_streams.tasks.turns import Budget, Turns, work_of


@dataclass
class _Agenda:
    """What one task has yet to do. Requests are known by their offsets, and kept in order."""

    # The work of reading each request's text.
    to_open: OrderedDict[int, int] = field(default_factory=OrderedDict)
    # Votes that have all their answers. Each may yet call more systems, and so cannot be settled.
    to_review: deque[tuple[Opened, Election]] = field(default_factory=deque)
    # The work of comparing each opened request's candidates.
    to_settle: OrderedDict[int, int] = field(default_factory=OrderedDict)
    # Whether the next request must wait for one to be settled, or for its patience to end.
    is_round_full: bool = False


class PacedDispatcher(Dispatcher):
    def __init__(self, rules: Rules, partition: int = 0, pool: Pool | None = None) -> None:
        super().__init__(rules, partition, pool)
        self._agendas: dict[str, _Agenda] = {}
        self._turns = Turns()

    @property
    def has_work(self) -> bool:
        return bool(self._turns)

    @property
    def open_votes(self) -> int:
        """With one for each task that awaits a turn, which may open one."""
        return super().open_votes + len(self._turns)

    def restore(self, name: str, state: TaskState, waiting: Iterable[Entry] = ()) -> Task:
        """Open the stored round at once, since its answers may be the next records."""
        agenda = self._agendas[name] = _Agenda()
        entries = list(waiting)
        for entry in entries:
            agenda.to_open[entry.offset] = work_of(entry.text, entry.format)
        task = self.tasks[name] = Task(name, self._rules, self._pool, state, entries)
        for opened in task.open_next():
            if election := self._note_opened(opened):
                self._call_systems(opened, election)
        self._advance(task)
        return task

    def accept(self, name: str, entry: Entry) -> bool:
        task = self.tasks.get(name) or self.restore(name, TaskState())
        if not task.accept(entry):
            return False
        self._agendas[name].to_open[entry.offset] = work_of(entry.text, entry.format)
        self._advance(task)
        return True

    def answer(self, system: str, answer: Answer) -> bool:
        if (running := self._running.get(answer.offset)) and isinstance(answer.outcome, str):
            opened = running.opened
            work = work_of(answer.outcome, opened.entry.format)
            self._agendas[opened.task].to_settle[answer.offset] += work
        return super().answer(system, answer)

    def work(self, budget: Budget) -> set[str]:
        """Give tasks their turns, as far as the budget goes. Return those that had one."""
        served = set()
        while (name := self._turns.first) is not None:
            task, agenda = self.tasks[name], self._agendas[name]
            # Anew, since the task may have other work by now than it asked a turn for.
            if not self._turns.take(self._next_work(agenda) or 0, budget):
                break
            self._take_turn(task, agenda)
            served.add(name)
            self._advance(task)
        return served

    def release(self, name: str) -> None:
        """Let an idle task go."""
        del self.tasks[name], self._agendas[name]

    def _continue(self, opened: Opened, election: Election) -> None:
        if election.awaited:
            self._ask_more(opened, election)
        else:
            self._stop_awaiting(opened.entry.offset)
            self._agendas[opened.task].to_review.append((opened, election))
            self._advance(self.tasks[opened.task])

    def _hurry(self, task: Task) -> None:
        self._agendas[task.name].is_round_full = False
        self._advance(task)

    def _advance(self, task: Task) -> None:
        """Ask for a turn, if the task can do anything."""
        self._note_impatience(task)
        if task.name not in self._turns:
            work = self._next_work(self._agendas[task.name])
            if work is not None:
                self._turns.add(task.name, work)

    def _next_work(self, agenda: _Agenda) -> int | None:
        """The work of what `_take_turn` would do, or None if it must wait for an answer."""
        if agenda.to_review:
            opened, _ = agenda.to_review[0]
            return agenda.to_settle[opened.entry.offset]
        if agenda.to_open and not agenda.is_round_full:
            return next(iter(agenda.to_open.values()))
        first = next(iter(agenda.to_settle), None)
        if first is None or first in self._running:
            return None
        return agenda.to_settle[first]

    def _take_turn(self, task: Task, agenda: _Agenda) -> None:
        if agenda.to_review:
            self._review(*agenda.to_review.popleft())
        elif agenda.to_open and not agenda.is_round_full:
            self._open_one(task, agenda)
        else:
            self._settle_one(task, agenda)

    def _review(self, opened: Opened, election: Election) -> None:
        if self._is_overdue(opened.entry):
            election.cut_short()
        self._ask_more(opened, election)

    def _open_one(self, task: Task, agenda: _Agenda) -> None:
        opened = next(task.open_next(self._now), None)
        if opened is None:
            agenda.is_round_full = True
        elif election := self._note_opened(opened):
            self._ask_more(opened, election)

    def _note_opened(self, opened: Opened) -> Election | None:
        """Move the request along its agenda, and return its election if it needs one."""
        agenda = self._agendas[opened.task]
        del agenda.to_open[opened.entry.offset]
        agenda.to_settle[opened.entry.offset] = 0
        if not isinstance(opened.vote, Election):
            return None
        if self._is_overdue(opened.entry):
            opened.vote.cut_short()
        return opened.vote

    def _settle_one(self, task: Task, agenda: _Agenda) -> None:
        opened, verdict, sequence = next(task.settle())
        del agenda.to_settle[opened.entry.offset]
        self._report(opened, verdict, sequence)
        agenda.is_round_full = False
        if task.is_idle:
            # Nothing is opened, but a round that is over gives way to the next.
            next(task.open_next(), None)
