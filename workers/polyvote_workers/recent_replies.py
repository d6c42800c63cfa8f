"""A system's latest translations, so that feedback on one of them costs no second decode."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_schemas.work import Job
from polyvote_workers.engines.drafts import Draft

# Some thousands of sentences. They are held in memory alone.
_MOST_CHARACTERS = 2_000_000
# What holding a translation costs besides its text, in the same measure.
_OVERHEAD_CHARACTERS = 400


class Question(NamedTuple):
    """All that decides a loaded system's answer."""

    pair: Pair
    format: str
    text: str

    @classmethod
    def of(cls, job: Job) -> "Question":
        return cls(job.pair, job.format, job.text)


class RecentReplies:
    def __init__(self) -> None:
        self._drafts: OrderedDict[Question, Draft] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def get(self, question: Question) -> Draft | None:
        with self._lock:
            return self._drafts.get(question)

    def add(self, question: Question, draft: Draft) -> None:
        with self._lock:
            if question in self._drafts:
                self._characters -= _size(question, self._drafts.pop(question))
            self._drafts[question] = draft
            self._characters += _size(question, draft)
            while self._characters > _MOST_CHARACTERS:
                self._characters -= _size(*self._drafts.popitem(last=False))


def _size(question: Question, draft: Draft) -> int:
    return len(question.text) + len(draft.text) + _OVERHEAD_CHARACTERS
