"""Translate HTML with what translates plain text."""

from collections.abc import Callable

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.html.reader import read_html
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.markup.passage import Passage
from polyvote_workers.engines.drafts import Draft, Reply, made_from
from polyvote_workers.engines.staged import InputPlan
from polyvote_workers.plans import together


def plan_html(
    source: str, pair: Pair, plan_text: Callable[[str, Pair], InputPlan[Reply]]
) -> InputPlan[Reply]:
    """A page fails, or is repaired, if any of its units is."""
    try:
        page = read_html(source, pair.target)
    except PastLimitError as error:
        return Failure("too_long", str(error))
    texts = list(dict.fromkeys(unit.text for unit in page.units))
    replies = yield from together(plan_text(text, pair) for text in texts)
    return _written(page, dict(zip(texts, replies, strict=True)))


def _written(page: Passage, replies: dict[str, Reply]) -> Reply:
    drafts: list[Draft] = []
    for unit in page.units:
        reply = replies[unit.text]
        if isinstance(reply, Failure):
            return reply
        if damage := unit.accept(reply.text):
            return damage
        drafts.append(reply)
    return made_from(drafts, page.written())
