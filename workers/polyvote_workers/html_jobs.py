"""Translate HTML with what translates plain text."""

from collections.abc import Callable

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.html.reader import read_html
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.markup.passage import Passage
from polyvote_workers.engines.drafts import Draft, Reply, made_from


def translate_html(
    sources: list[str], pair: Pair, translate: Callable[[list[str], Pair], list[Reply]]
) -> list[Reply]:
    """The units of all the pages are one batch. A page fails, or is repaired, if any unit is."""
    pages = [_read(source, pair) for source in sources]
    readable = (page for page in pages if isinstance(page, Passage))
    texts = list(dict.fromkeys(unit.text for page in readable for unit in page.units))
    replies = dict(zip(texts, translate(texts, pair), strict=True)) if texts else {}
    return [_written(page, replies) for page in pages]


def _read(source: str, pair: Pair) -> Passage | Failure:
    try:
        return read_html(source, pair.target)
    except PastLimitError as error:
        return Failure("too_long", str(error))


def _written(page: Passage | Failure, replies: dict[str, Reply]) -> Reply:
    if isinstance(page, Failure):
        return page
    drafts: list[Draft] = []
    for unit in page.units:
        reply = replies[unit.text]
        if isinstance(reply, Failure):
            return reply
        if damage := unit.accept(reply.text):
            return damage
        drafts.append(reply)
    return made_from(drafts, page.written())
