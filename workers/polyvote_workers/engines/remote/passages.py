"""Cut texts into passages that fit one call, and put their translations back together."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_text.languages import Language
from polyvote_text.sentences import halves, rejoin, split_sentences

_EMPTY = Failure("empty", "the service answered with no text")


async def in_passages(
    texts: Sequence[str],
    pair: Pair,
    most: int,
    translate: Callable[[list[str]], Awaitable[list[Outcome]]],
) -> list[Outcome]:
    """`translate` gets each passage once. One with no letter, or no place to cut, is kept."""
    source, target = (Language.of(tag).code for tag in pair)
    cut = [passages(text, source, most) for text in texts]
    trimmed = dict.fromkeys(part.strip() for parts in cut for part in parts)
    wanted = [part for part in trimmed if len(part) <= most and any(map(str.isalpha, part))]
    outcomes = dict(zip(wanted, await translate(wanted), strict=True))
    return [_assemble(parts, outcomes, target) for parts in cut]


def passages(text: str, language: str, most: int) -> list[str]:
    """Whole sentences, as many as fit in `most` characters. Joined, they are the text."""
    if len(text) <= most:
        return [text]
    found = [""]
    for sentence in split_sentences(text, language):
        for piece in _fitted(sentence, most):
            if len(found[-1]) + len(piece) > most:
                found.append("")
            found[-1] += piece
    return found


def _fitted(sentence: str, most: int) -> Iterator[str]:
    if len(sentence) > most and (parts := halves(sentence)):
        for half in parts:
            yield from _fitted(half, most)
    else:
        yield sentence


def _assemble(parts: list[str], outcomes: dict[str, Outcome], language: str) -> Outcome:
    translations: list[str | None] = []
    for part in parts:
        outcome = outcomes.get(part.strip())
        if isinstance(outcome, Failure):
            return outcome
        if outcome is not None and not outcome.strip():
            return _EMPTY
        translations.append(outcome and outcome.strip())
    return rejoin(parts, translations, language)
