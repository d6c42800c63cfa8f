"""Run a test set through the state machine that serves, with recorded outputs as workers."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from polyvote._evaluation.sets import TaskSet
from polyvote_schemas.ecosystem import Ecosystem
from polyvote_schemas.work import Answer
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.voting.agreement import count_ngrams, similarity


class Selections(NamedTuple):
    """By line: the system that won, if any was needed, and those asked, for feedback too."""

    chosen: list[str | None]
    asked: list[list[str]]


class Replayer:
    """Every seed and policy compares the same candidates, so comparisons are remembered."""

    def __init__(
        self, task: TaskSet, task_lines: int | None = None, feedback_every: int | None = None
    ) -> None:
        self._task = task
        counted = cache(lambda text: count_ngrams(text, task.pair.target))
        self.similarity = cache(lambda one, other: similarity(counted(one), counted(other)))
        # Each entry with its task and its line. Its offset is its place in this list.
        self._entries: list[tuple[str, Entry, int]] = []
        for line, reference in enumerate(task.reference):
            name = f"{task.label}#{line // task_lines}" if task_lines else task.label
            self._add(name, line, None)
            is_due = feedback_every and (line + 1) % feedback_every == 0
            if is_due and reference.strip():
                self._add(name, line, reference)

    def _add(self, name: str, line: int, translation: str | None) -> None:
        task, offset = self._task, len(self._entries)
        text = task.source[line]
        entry = Entry(offset, 0, *task.pair, text, domain=task.name, translation=translation)
        self._entries.append((name, entry, line))

    def rules(self, ecosystem: Ecosystem) -> Rules:
        return Rules(ecosystem, self._similarities)

    def _similarities(self, texts: Sequence[str], target: str) -> list[list[float]]:
        rows = [[0.0] * len(texts) for _ in texts]
        for (one, first), (other, second) in combinations(enumerate(texts), 2):
            value = (
                self.similarity(first, second) if first < second else self.similarity(second, first)
            )
            rows[one][other] = rows[other][one] = value
        return rows

    def run(self, rules: Rules) -> Selections:
        """Outputs are found by line, so a repeated source line keeps each of its translations."""
        dispatcher = Dispatcher(rules)
        selections = Selections([None] * len(self._task.source), [[] for _ in self._task.source])
        for name, entry, _ in self._entries:
            dispatcher.accept(name, entry)
        while (outbox := dispatcher.take_outbox()).jobs or outbox.results:
            for encoded in outbox.results:
                selections.chosen[self._entries[encoded.entry.offset][2]] = encoded.result.system
            for system, jobs in outbox.jobs.items():
                for job in jobs:
                    line = self._entries[job.offset][2]
                    selections.asked[line].append(system)
                    dispatcher.answer(system, Answer(job.offset, self._task.outputs[system][line]))
        return selections
