"""What leaves a task: a request's result as users read it, or word that feedback was learned."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from polyvote_schemas import limits
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure, Result
from polyvote_streams.tasks.election import Election, Verdict
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.task import Opened

_OMITTED = Failure("text_omitted", "left out, so that the result fits one Kafka record")


class EncodedResult(NamedTuple):
    """A result with its JSON. `pair` is the ecosystem's own, if the request came to a vote."""

    result: Result
    json: bytes
    entry: Entry
    pair: Pair | None


class LearnedFeedback(NamedTuple):
    """Feedback that has been learned from, and the systems that decoded for it."""

    task: str
    entry: Entry
    pair: Pair | None
    decoded_by: list[str]


def learned_feedback(opened: Opened) -> LearnedFeedback:
    decoded_by = opened.vote.decoded_by if isinstance(opened.vote, Election) else []
    return LearnedFeedback(opened.task, opened.entry, _pair(opened), decoded_by)


def encoded_result(
    opened: Opened, verdict: Verdict, sequence: int, partition: int
) -> EncodedResult:
    entry = opened.entry
    receipt = f"{partition}:{entry.offset}"
    result = Result(
        task=opened.task,
        id=receipt if entry.id is None else entry.id,
        receipt=receipt,
        sequence=sequence,
        status="failed" if verdict.error else "ok",
        source=entry.source,
        target=entry.target,
        meta=entry.meta,
        text=verdict.text,
        system=verdict.system,
        agreement=verdict.agreement,
        warnings=verdict.warnings,
        quality=verdict.quality,
        candidates=verdict.candidates,
        error=verdict.error,
    )
    encoded = msgspec.json.encode(result)
    if len(encoded) > limits.RECORD_BYTES:
        result = _without_losing_texts(result)
        encoded = msgspec.json.encode(result)
    return EncodedResult(result, encoded, entry, _pair(opened))


def _pair(opened: Opened) -> Pair | None:
    return opened.vote.pair if isinstance(opened.vote, Election) else None


def _without_losing_texts(result: Result) -> Result:
    candidates = []
    for candidate in result.candidates:
        if candidate.system == result.system:
            candidates.append(candidate)
        else:
            error = _OMITTED if candidate.text else candidate.error
            candidates.append(replace(candidate, text=None, error=error))
    return replace(result, candidates=tuple(candidates))
