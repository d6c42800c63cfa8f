"""Turn a call into requests of a task, and their results into its answer."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import aclosing

from polyvote._gateway.access import Caller
from polyvote._gateway.bodies import (
    Detection,
    RefusedError,
    TranslateCall,
    Translation,
    Translations,
    Vote,
    invalid,
)
from polyvote._runners.runner import Runner
from polyvote_schemas.errors import PipelineError
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Candidate, Failure, Request, Result

CALLS_AT_ONCE = 512
# For a result to arrive that was settled at the deadline.
GRACE_SECONDS = 5.0
_RETRY_AFTER_SECONDS = 5


class CallTranslator:
    """Answers calls to `/translate` through a runner.

    The runner batches the requests of all calls, and drops those of one that is cancelled.
    """

    def __init__(self, runner: Runner, timeout: float) -> None:
        self._runner = runner
        self._timeout = timeout
        self.calls_in_hand = 0

    async def translate(
        self, call: TranslateCall, caller: Caller, pair: Pair | None, detected: Detection | None
    ) -> Translation | Translations:
        """Translate the call's texts. With no `pair`, each is its own translation."""
        name = f"task:{call.task}" if call.task else f"pair:{pair}"
        task = f"gateway:{caller.owner}:{name}"
        if pair is None:
            texts = call.texts
            votes = [Vote(task, None, None, ()) for _ in texts]
        else:
            results = await self._results(task, call, pair, caller.scope)
            # The API has no way to fail one text of a list.
            for result in results:
                if result.error:
                    raise _refusal(result.error, result.candidates)
            texts = [result.text or "" for result in results]
            votes = [Vote.of(result) for result in results]
        others = [
            _alternatives(text, vote)[: call.alternatives]
            for text, vote in zip(texts, votes, strict=True)
        ]
        if isinstance(call.q, list):
            return Translations(
                texts,
                detected_language=[detected] * len(texts) if detected else None,
                alternatives=others if call.alternatives > 0 else None,
                details=votes if call.details else None,
            )
        return Translation(
            texts[0],
            detected_language=detected,
            alternatives=others[0] if call.alternatives > 0 else None,
            details=votes[0] if call.details else None,
        )

    async def _results(
        self, task: str, call: TranslateCall, pair: Pair, scope: str | None
    ) -> list[Result]:
        if self.calls_in_hand >= CALLS_AT_ONCE:
            raise RefusedError(503, "The gateway is busy", _RETRY_AFTER_SECONDS)
        self.calls_in_hand += 1
        try:
            async with (
                asyncio.timeout(self._timeout + GRACE_SECONDS),
                aclosing(self._runner.asubmit(self._requests(task, call, pair, scope))) as results,
            ):
                return [result async for result in results]
        except TimeoutError as error:
            raise RefusedError(504, f"No translation came in {self._timeout:g} s") from error
        except PipelineError as error:
            raise RefusedError(502, "The pipeline is unavailable", _RETRY_AFTER_SECONDS) from error
        finally:
            self.calls_in_hand -= 1

    def _requests(
        self, task: str, call: TranslateCall, pair: Pair, scope: str | None
    ) -> Iterator[tuple[str, Request]]:
        """The call's texts. However late the runner takes one, it has the call's deadline."""
        due_at = time.monotonic() + self._timeout
        for text in call.texts:
            milliseconds_left = max((due_at - time.monotonic()) * 1000, 1)
            request = Request(
                text,
                pair.source,
                pair.target,
                format=call.format,
                deadline_ms=milliseconds_left,
                domain=call.domain or None,
                scope=scope,
            )
            yield task, request


def _alternatives(chosen: str, vote: Vote) -> list[str]:
    """The other distinct texts, the most agreed with first, and repaired ones last."""

    def rank(candidate: Candidate) -> tuple[bool, float]:
        return candidate.repaired, -(candidate.agreement or 0)

    texts: list[str] = []
    for candidate in sorted(vote.candidates, key=rank):
        if candidate.text and candidate.text != chosen and candidate.text not in texts:
            texts.append(candidate.text)
    return texts


def _refusal(error: Failure, candidates: tuple[Candidate, ...]) -> RefusedError:
    """The HTTP error for a failed result. Never 503, which stops Weblate for half an hour."""
    if error.code.startswith("unsupported") or error.code == "too_long":
        return invalid(error.message)
    message = f"Cannot translate text: {error.message}"
    if {candidate.error.code for candidate in candidates if candidate.error} == {"too_long"}:
        return RefusedError(400, message)
    if error.retryable:
        return RefusedError(502, message, _RETRY_AFTER_SECONDS)
    return RefusedError(500, message)
