"""Cut texts into portions that fit one call, and put their translations back together."""

from collections.abc import Awaitable, Callable, Sequence

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_text.languages import Language
from polyvote_text.sentences import sentences_that_fit
from polyvote_workers.engines.drafts import Draft, Reply, assembled, outcome_of

_EMPTY = Failure("empty", "the service answered with no text")


async def in_portions(
    texts: Sequence[str],
    pair: Pair,
    most_characters: int,
    translate: Callable[[list[str]], Awaitable[list[Outcome]]],
) -> list[Outcome]:
    """Have `translate` do each portion once. One with no letter, or no place to cut, is kept."""
    source, target = (Language.of(tag).code for tag in pair)
    portions_by_text = [_portions(text, source, most_characters) for text in texts]
    distinct = dict.fromkeys(
        portion.strip() for portions in portions_by_text for portion in portions
    )
    wanted = [
        portion
        for portion in distinct
        if len(portion) <= most_characters and any(map(str.isalpha, portion))
    ]
    replies = dict(zip(wanted, map(_trimmed, await translate(wanted)), strict=True))
    return [
        outcome_of(
            assembled(portions, [replies.get(portion.strip()) for portion in portions], target)
        )
        for portions in portions_by_text
    ]


def _portions(text: str, language: str, most_characters: int) -> list[str]:
    """Whole sentences, as many as fit. Joined, the portions are the text."""

    def fits(portion: str) -> bool:
        return len(portion) <= most_characters

    if fits(text):
        return [text]
    portions = [""]
    for segment in sentences_that_fit(text, language, fits):
        if fits(portions[-1] + segment):
            portions[-1] += segment
        else:
            portions.append(segment)
    return portions


def _trimmed(outcome: Outcome) -> Reply:
    if isinstance(outcome, Failure):
        return outcome
    return Draft(outcome.strip()) if outcome.strip() else _EMPTY
