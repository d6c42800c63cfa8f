"""Run a test set through the state machine that serves, with recorded outputs as workers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations, groupby
from operator import itemgetter

from polyvote._evaluation.sets import TaskSet
from polyvote_schemas.ecosystem import Ecosystem
from polyvote_schemas.messages import Failure, Result
from polyvote_schemas.work import Answer, Job
from polyvote_streams.tasks.dispatcher import Dispatcher
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.look_ahead import LookAhead
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.voting.agreement import count_ngrams, similarity
from polyvote_text.checks.plain_faults import plain_faults
from polyvote_text.source import Source

_NO_SCORE = Failure("not_recorded", "the judge's files have no score for a translation")


@dataclass
class Selections:
    """By line: the system that won, if any was needed, those that decoded, and the `quality`.

    A decode for feedback counts towards the line that the feedback is on. `judgements` are the
    texts that went to the judge, in all.
    """

    chosen: list[str | None]
    decoded_by: list[list[str]]
    qualities: dict[int, float]
    judgements: int = 0
    results: list[Result] = field(default_factory=list)

    def add(self, line: int, result: Result) -> None:
        self.results.append(result)
        self.chosen[line] = result.system
        if result.quality is not None:
            self.qualities[line] = result.quality


class Replayer:
    """Every seed and policy meets the same candidates, so checks and comparisons are remembered."""

    def __init__(
        self, task: TaskSet, task_lines: int | None = None, feedback_every: int | None = None
    ) -> None:
        self._task = task
        counted = cache(lambda text: count_ngrams(text, task.pair.target))
        self.similarity = cache(lambda one, other: similarity(counted(one), counted(other)))
        self._warnings = cache(self._check)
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
        """Tasks run one after another, so that with `share` each gains from all before it."""
        lines = len(self._task.source)
        selections = Selections([None] * lines, [[] for _ in range(lines)], {})
        # Guesses change no result and only save time, which is not measured here.
        dispatcher = Dispatcher(rules, look_ahead=LookAhead(rules, unused_share=0))
        decoded: set[tuple[str, str]] = set()
        for name, entries in groupby(self._entries, key=itemgetter(0)):
            for _, entry, _ in entries:
                dispatcher.accept(name, entry)
            while not dispatcher.tasks[name].is_idle:
                dispatcher.work()
                outbox = dispatcher.take_outbox()
                for encoded in outbox.results:
                    selections.add(self._line_of(encoded.entry.offset), encoded.result)
                for system, jobs in outbox.jobs.items():
                    for job in jobs:
                        if job.translations:
                            selections.judgements += len(job.translations)
                            dispatcher.answer(system, self._judgement(job))
                            continue
                        is_reused = job.is_feedback and (system, job.text) in decoded
                        if not is_reused:
                            decoded.add((system, job.text))
                            selections.decoded_by[self._line_of(job.offset)].append(system)
                        answer = self._answer(system, job, rules.voting.protect, is_reused)
                        dispatcher.answer(system, answer)
        return selections

    def _line_of(self, offset: int) -> int:
        return self._entries[offset][2]

    def _answer(self, system: str, job: Job, is_checked: bool, is_reused: bool) -> Answer:
        """Outputs are found by line, so a repeated source line keeps each of its translations."""
        line = self._line_of(job.offset)
        text = self._task.outputs[system][line]
        confidences = self._task.confidences.get(system)
        return Answer(
            job.offset,
            text,
            warnings=self._warnings(job.text, text) if is_checked else (),
            confidence=confidences[line] if confidences else None,
            reused=is_reused,
        )

    def _judgement(self, job: Job) -> Answer:
        """A translation that several systems gave has the first one's score."""
        line, scores = self._line_of(job.offset), {}
        for system, outputs in reversed(self._task.outputs.items()):
            if (score := self._task.scores[system][line]) is not None:
                scores[outputs[line]] = score
        if not scores.keys() >= set(job.translations):
            return Answer(job.offset, _NO_SCORE)
        return Answer(job.offset, "", scores=tuple(scores[text] for text in job.translations))

    def _check(self, source: str, text: str) -> tuple[str, ...]:
        return plain_faults(Source.of(source), text, self._task.pair)
