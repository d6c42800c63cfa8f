"""What waits in a system's queue: groups of jobs, their translations, and those ones' inputs."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from polyvote_schemas.work import Answer, Job
from polyvote_workers.engines.engine import Input, InputPlan
from polyvote_workers.questions import Question

# One count for all systems, since a pivot's group takes turns in the queues of two.
TURNS = itertools.count(1)


@dataclass(eq=False)
class JobGroup:
    """Jobs that arrived together. Groups take turns: `served_at` numbers this one's last."""

    jobs: list[Job]
    served_at: int = 0


class Queued(NamedTuple):
    group: JobGroup
    job: Job


class Finished(NamedTuple):
    """A job that has left its queue. It has no answer if its deadline came first."""

    group: JobGroup
    answer: Answer | None


@dataclass(eq=False, slots=True)
class PendingTranslation:
    """One question on its way to an answer, for all the jobs that ask it."""

    system: str  # whose job it is. A pivot's waits for the inputs of other systems.
    question: Question
    number: int  # in the order of arrival
    askers: list[Queued]
    plan: InputPlan[Answer]
    wants: list[Input] = field(default_factory=list)
    outputs: dict[Input, Any] = field(default_factory=dict)
    outputs_missing: int = 0
    answer: Answer | None = None
    # What the inputs that it has paid for have cost.
    calls: int = 0
    money: float = 0.0

    def advance(self) -> None:
        """Run the plan until it has new `wants`, or its `answer`."""
        try:
            if self.wants:
                self.wants = self.plan.send([self.outputs[want] for want in self.wants])
            else:
                self.wants = next(self.plan)
        except StopIteration as finished:
            self.answer = finished.value
            if self.calls:
                self.answer = replace(finished.value, calls=self.calls, money=self.money)
        self.outputs = {}


@dataclass(eq=False, slots=True)
class WantedInput:
    """An input, with the translations that want it. `since` counts the system's batches."""

    input: Input
    number: int  # in the order of arrival
    since: int
    translations: list[PendingTranslation] = field(default_factory=list)
    is_waiting: bool = False
    rank: tuple[int, int] = (0, 0)  # in the order in which batches are cut
    deadline: float = math.inf  # after which no job wants it

    @property
    def payer(self) -> PendingTranslation:
        """The first that a job still waits for. To the others the input is free."""
        for translation in self.translations:
            if translation.askers:
                return translation
        return self.translations[0]

    @property
    def askers(self) -> list[Queued]:
        return [asker for translation in self.translations for asker in translation.askers]
