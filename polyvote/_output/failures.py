"""Tell of systems that fail, which the other systems' answers would hide."""

import logging
from collections import Counter

from polyvote_schemas.messages import Failure, Result

_log = logging.getLogger("polyvote")
# The system did not fail: it was at its budget, or its text made room for others.
_NO_FAILURES = ("over_budget", "text_omitted")
# One hard text causes these too, so they tell of a system only when they repeat.
_OF_ONE_TEXT = ("damaged", "clipped", "unspellable", "unfinished", "too_long", "not_recorded")
_REPEATED = 3


class SystemFailures:
    """Counts how often each system was asked and failed. `noun` names what it was asked."""

    def __init__(self, noun: str = "requests") -> None:
        self._noun = noun
        self._asked: Counter[str] = Counter()
        self._failed: Counter[str] = Counter()
        self._shown: dict[str, Failure] = {}

    def add(self, system: str, outcome: str | Failure | None) -> None:
        self._asked[system] += 1
        if isinstance(outcome, Failure):
            self._failed[system] += 1
            if system not in self._shown or self._shown[system].code in _OF_ONE_TEXT:
                self._shown[system] = outcome

    def add_candidates(self, result: Result) -> None:
        for candidate in result.candidates:
            if not (candidate.error and candidate.error.code in _NO_FAILURES):
                self.add(candidate.system, candidate.error)

    def complaints(self) -> list[str]:
        """A line for each system that failed at all."""
        return list(map(self._complaint, self._shown))

    def warn_of_those_that_mostly_fail(self) -> None:
        for system, failure in self._shown.items():
            is_telling = failure.code not in _OF_ONE_TEXT or self._failed[system] >= _REPEATED
            if is_telling and 2 * self._failed[system] > self._asked[system]:
                _log.warning("%s", self._complaint(system))

    def _complaint(self, system: str) -> str:
        failure = self._shown[system]
        count = f"{self._failed[system]} of {self._asked[system]} {self._noun}"
        return f"{system} failed on {count}: {failure.message} ({failure.code})"
