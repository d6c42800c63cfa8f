"""What a job asks of a system, and the smaller questions that it is cut into.

A page is translated unit by unit. Of a paragraph with approved sentences, only the others are.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from polyvote_memory.texts import paragraphs
from polyvote_schemas.brief import NO_BRIEF, Brief, Example
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.markup.numbered_tags import numbered_pieces
from polyvote_text.markup.structure import inventory
from polyvote_text.markup.unit import Unit
from polyvote_text.source import Source
from polyvote_workers.engines.drafts import Draft, Reply, made_from, outcome_of
from polyvote_workers.engines.engine import InputPlan
from polyvote_workers.engines.plans import together

_EMPTY = Failure("empty_translation", "the translation of a sentence has no words")


class Question(NamedTuple):
    """A job, apart from who asks and by when. Jobs with equal questions share one answer."""

    pair: Pair
    source: Source
    scope: str | None = None
    brief: Brief = NO_BRIEF
    approved_units: tuple[Example, ...] = ()
    translations: tuple[str, ...] = ()  # for a judge to score

    def about(self, text: str, approved_units: tuple[Example, ...] = ()) -> "Question":
        """The same question about a part of its text."""
        part = self.source.derived(text)
        return Question(self.pair, part, self.scope, self.brief, approved_units)


IsUsable = Callable[[Draft], bool]
PlanText = Callable[[Question, IsUsable], InputPlan[Reply]]
PlanUnit = Callable[[Question, Unit], InputPlan[Reply]]


def plan_html(question: Question, plan_unit: PlanUnit) -> InputPlan[Reply]:
    """A page fails, or is repaired, if any of its units is. An approved unit needs no decode."""
    try:
        page = question.source.page
    except PastLimitError as error:
        return Failure("too_long", str(error))
    approved = {text: Draft(words, is_reused=True) for text, words in question.approved_units}
    units = {unit.text: unit for unit in page.units if unit.text not in approved}
    decoded = yield from together(
        plan_unit(_question_of(unit, question), unit) for unit in units.values()
    )
    by_text: dict[str, Reply] = {**approved, **dict(zip(units, decoded, strict=True))}
    replies = {unit: by_text[unit.text] for unit in page.units}
    outcomes = {unit: outcome_of(reply) for unit, reply in replies.items()}
    html = page.written(outcomes, question.pair.target)
    if isinstance(html, Failure):
        return html
    return made_from([reply for reply in replies.values() if isinstance(reply, Draft)], html)


def _question_of(unit: Unit, page: Question) -> Question:
    sentences = tuple(each for each in page.approved_units if each.text in unit.text)
    return page.about(unit.text, sentences)


def plan_paragraph(question: Question, is_usable: IsUsable, plan: PlanText) -> InputPlan[Reply]:
    if question.approved_units:
        return _plan_around_the_approved(question, is_usable, plan)
    return plan(question, is_usable)


def _plan_around_the_approved(
    question: Question, is_usable: IsUsable, plan: PlanText
) -> InputPlan[Reply]:
    """A paragraph fails, or is repaired, if any of its decoded stretches is."""
    approved = {each.text: each.translation for each in question.approved_units}
    # The systems and their caches see nothing of what is approved.
    plain = question._replace(approved_units=())
    stretches = paragraphs.grouped(paragraphs.sentences_of(plain.source, plain.pair), approved)
    has_approved = any(each.text in approved for each in stretches)
    if not (has_approved and is_usable(Draft(paragraphs.written(stretches, approved, plain.pair)))):
        return (yield from plan(plain, is_usable))

    texts = paragraphs.untranslated(stretches, approved)
    replies = yield from together(
        plan(plain.about(text), partial(_can_stand_for, text)) for text in texts
    )
    drafts = {}
    for text, reply in zip(texts, replies, strict=True):
        if isinstance(reply, Failure):
            return reply
        if not reply.text.strip():
            return _EMPTY
        drafts[text] = reply
    translations = approved | {text: draft.text for text, draft in drafts.items()}
    return made_from(list(drafts.values()), paragraphs.written(stretches, translations, plain.pair))


def _can_stand_for(text: str, draft: Draft) -> bool:
    return inventory(numbered_pieces(draft.text)) == inventory(numbered_pieces(text))
