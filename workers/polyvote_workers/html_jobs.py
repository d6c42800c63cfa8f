"""Translate HTML with what translates plain text."""

from collections.abc import Callable

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_text.html.reader import read_html
from polyvote_text.markup.passage import Passage
from polyvote_text.markup.pieces import PastLimitError

# An outcome, and whether it was repaired.
_Marked = tuple[Outcome, bool]


def translate_html(
    sources: list[str], pair: Pair, translate: Callable[[list[str], Pair], list[_Marked]]
) -> list[_Marked]:
    """The units of all the pages are one batch. A page fails, or is repaired, if any unit is."""
    pages = [_read(source, pair) for source in sources]
    readable = (page for page in pages if isinstance(page, Passage))
    texts = list(dict.fromkeys(unit.text for page in readable for unit in page.units))
    outcomes = dict(zip(texts, translate(texts, pair), strict=True)) if texts else {}
    return [_written(page, outcomes) for page in pages]


def _read(source: str, pair: Pair) -> Passage | Failure:
    try:
        return read_html(source, pair.target)
    except PastLimitError as error:
        return Failure("too_long", str(error))


def _written(page: Passage | Failure, outcomes: dict[str, _Marked]) -> _Marked:
    if isinstance(page, Failure):
        return page, False
    for unit in page.units:
        outcome, _ = outcomes[unit.text]
        if failure := outcome if isinstance(outcome, Failure) else unit.accept(outcome):
            return failure, False
    return page.written(), any(outcomes[unit.text][1] for unit in page.units)
