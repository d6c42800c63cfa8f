"""Translate HTML with what translates plain text."""

from collections.abc import Callable

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.html.reader import read_html
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.markup.passage import Passage
from polyvote_workers.engines.engine import Marked


def translate_html(
    sources: list[str], pair: Pair, translate: Callable[[list[str], Pair], list[Marked]]
) -> list[Marked]:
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


def _written(page: Passage | Failure, outcomes: dict[str, Marked]) -> Marked:
    if isinstance(page, Failure):
        return Marked(page)
    for unit in page.units:
        outcome = outcomes[unit.text].outcome
        failure = outcome if isinstance(outcome, Failure) else unit.accept(outcome)
        if failure:
            return Marked(failure)
    return Marked(page.written(), any(outcomes[unit.text].repaired for unit in page.units))
