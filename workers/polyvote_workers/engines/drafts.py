"""A translation on its way through a worker, with what is known of how it came about."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_text.sentences import rejoin


class Draft(NamedTuple):
    """A translation. It is `repaired` if something in it was cut or placed without the system.

    `confidence`, from 0 to 1, is the geometric mean of the probabilities of its tokens. It
    `is_reused` if it cost no decode.
    """

    text: str
    repaired: bool = False
    has_forced_term: bool = False
    confidence: float | None = None
    is_reused: bool = False


Reply = Draft | Failure


def reply_of(outcome: Outcome) -> Reply:
    return outcome if isinstance(outcome, Failure) else Draft(outcome)


def outcome_of(reply: Reply) -> Outcome:
    return reply if isinstance(reply, Failure) else reply.text


def as_repaired(reply: Reply) -> Reply:
    return reply if isinstance(reply, Failure) else reply._replace(repaired=True)


def made_from(drafts: Sequence[Draft], text: str) -> Draft:
    """The draft of a text that was put together from these."""
    if len(drafts) == 1:
        return drafts[0] if drafts[0].text == text else drafts[0]._replace(text=text)
    return Draft(
        text,
        repaired=any(draft.repaired for draft in drafts),
        has_forced_term=any(draft.has_forced_term for draft in drafts),
        confidence=_mean_confidence(drafts),
        is_reused=bool(drafts) and all(draft.is_reused for draft in drafts),
    )


def assembled(segments: Sequence[str], replies: Sequence[Reply | None], language: str) -> Reply:
    """A text's reply from those of its segments. One with None stays as it is."""
    if len(segments) == 1 and replies[0] and segments[0] == segments[0].strip():
        # The usual case, a text of one sentence.
        return replies[0]
    drafts: list[Draft] = []
    translations: list[str | None] = []
    for reply in replies:
        if isinstance(reply, Failure):
            return reply
        if reply is not None:
            drafts.append(reply)
        translations.append(None if reply is None else reply.text)
    return made_from(drafts, rejoin(segments, translations, language))


def _mean_confidence(drafts: Sequence[Draft]) -> float | None:
    known = [(d.confidence, len(d.text) + 1) for d in drafts if d.confidence is not None]
    if not known:
        return None
    total_length = sum(length for _, length in known)
    return math.prod(math.pow(confidence, length / total_length) for confidence, length in known)
