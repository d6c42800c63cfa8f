"""Say in the log why a system fails, now and then, and without the text that it was sent."""

import logging
import re
import time
from collections.abc import Sequence

from polyvote_schemas import limits
from polyvote_workers.engines.remote.problems import Cause, Problem

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_WARNINGS = 60.0
# One text may well fail. This many in a row suggest a setting, such as too few tokens.
_TEXTS_FAULTS_BEFORE_WARNING = 3
# A service's words are logged only where they are about the account or the settings.
_NOT_ABOUT_THE_TEXT = {None, Cause.KEY, Cause.QUOTA, Cause.SETTINGS, Cause.ADDRESS}


class FailureLog:
    def __init__(self, system: str, host: str) -> None:
        self._system = system
        self._host = host
        self._failures_in_a_row = 0
        self._warn_at: dict[str, float] = {}

    def succeeded(self) -> None:
        self._failures_in_a_row = 0

    def failed(self, problem: Problem, texts: Sequence[str]) -> None:
        if problem.cause is Cause.BUDGET:
            return  # The meter has said so.
        code, now = problem.failure.code, time.monotonic()
        self._failures_in_a_row += 1
        is_repeated = self._failures_in_a_row >= _TEXTS_FAULTS_BEFORE_WARNING
        if (problem.failure.retryable or is_repeated) and now >= self._warn_at.get(code, now):
            self._warn_at[code] = now + _SECONDS_BETWEEN_WARNINGS
            why = _explanation(problem, texts)
            _log.warning("%s at %s fails: %s: %s", self._system, self._host, code, why)


def _explanation(problem: Problem, texts: Sequence[str]) -> str:
    if problem.cause not in _NOT_ABOUT_THE_TEXT:
        return f"the service answered {problem.status}"
    message = problem.failure.message
    for text in texts:
        if (quoted := " ".join(text.split())) in message:
            message = re.sub(rf"(?<!\w){re.escape(quoted)}(?!\w)", "[text]", message)
    return message[: limits.ERROR_MESSAGE_LENGTH]
