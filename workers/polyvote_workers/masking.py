"""Hide personal data from a system or judge, and put it back in the translation.

- A text is masked whole, before anything cuts it into sentences, phrases or portions.
- A value becomes a placeholder such as `{PII1}`, which protection keeps whole like any other.
- The cache and the checks stand outside, and see only real texts. The engine and its meter stand
  inside, and see only masked ones.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

import regex
from msgspec.structs import replace

from polyvote_schemas.brief import Brief, ChatTurn, Example
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.personal_data import PATTERN_SECONDS
from polyvote_text.personal_markup import personal_values, reading_of, spans_to_hide
from polyvote_text.source import Source
from polyvote_workers.engines.drafts import Draft, Reply, as_repaired
from polyvote_workers.engines.engine import Engine, Input, InputPlan, PlanTranslation
from polyvote_workers.judges.judge import readable
from polyvote_workers.protection.attempts import Protector
from polyvote_workers.questions import Question

_STAND_IN = re.compile(r"\{PII\d+\}")
# As a system may have rewritten one.
_LIKE_A_STAND_IN = re.compile(r"PII[ _-]?(\d+)", re.IGNORECASE)
_DAMAGED = Failure("damaged", "a stand-in for personal data was lost or invented")
_TOO_SLOW = Failure(
    "mask_timeout", f"a mask pattern took over {PATTERN_SECONDS:g} s, so the text was not sent"
)


class Masker:
    """Plans around a system's or a judge's own plan. `patterns` are the operator's."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = tuple(map(regex.compile, patterns))

    def around(self, engine: Engine, protected: PlanTranslation | None) -> PlanTranslation:
        """Even where protection is off, a text with stand-ins gets it."""
        keeping_whole = protected or Protector(engine, {}).plan

        def plan(source: Source, pair: Pair, brief: Brief) -> InputPlan[Reply]:
            try:
                masks = _Masks(source, [*_texts_of(brief), source.text], self._patterns)
                inner = keeping_whole if masks.values else protected or engine.plan
                planned = _translate(inner, masks, source, pair, brief)
                return (yield from _rewriting(planned, masks.without_personal_terms))
            except TimeoutError:
                return _TOO_SLOW

        return plan

    def plan_score(
        self, plan: Callable[[Question], InputPlan[Reply]], question: Question
    ) -> InputPlan[Reply]:
        """A judge reads words alone, so it is those that are masked."""
        source, [candidate] = question.source, question.translations
        try:
            texts = [readable(source), readable(source.derived(candidate, source.format))]
            masks = _Masks(source, [*_texts_of(question.brief), *texts], self._patterns, _spelling)
            text, translation = map(masks.applied, texts)
            masked = question._replace(
                source=source.derived(text),
                brief=masks.applied_to_brief(question.brief),
                translations=(translation,),
            )
            reply = yield from _rewriting(plan(masked), masks.without_personal_terms)
        except PastLimitError as error:
            return Failure("too_long", str(error))
        except TimeoutError:
            return _TOO_SLOW
        return reply._replace(text=candidate) if isinstance(reply, Draft) else reply


class _Masks:
    """The stand-ins of one text and all that goes with it. Values with one `key` share one."""

    def __init__(
        self,
        source: Source,
        texts: Sequence[str],
        patterns: tuple[regex.Pattern[str], ...],
        key: Callable[[str], str] = str,
    ) -> None:
        self._source = source
        self._patterns = patterns
        self._key = key
        found = (personal_values(source.derived(text), patterns) for text in texts)
        # A number that only the word before it gives away is hidden in the other texts too.
        self.values = tuple(dict.fromkeys(value for values in found for value in values))
        taken = {number for text in texts for number in _LIKE_A_STAND_IN.findall(text)}
        self._unused = (f"{{PII{number}}}" for number in count(1) if str(number) not in taken)
        self._stand_ins: dict[str, str] = {}
        self._originals: dict[str, str] = {}

    def applied(self, text: str) -> str:
        if not self.values:
            return text
        chunks, position = [], 0
        for start, end in spans_to_hide(self._source.derived(text), self._patterns, self.values):
            chunks += [text[position:start], self._stand_in_for(text[start:end])]
            position = end
        return "".join([*chunks, text[position:]])

    def _stand_in_for(self, written: str) -> str:
        key = self._key(written)
        if key not in self._stand_ins:
            self._stand_ins[key] = stand_in = next(self._unused)
            self._originals[stand_in] = written
        return self._stand_ins[key]

    def applied_to_brief(self, brief: Brief) -> Brief:
        """Each part is named, so that one that is added later cannot leave unmasked."""
        hidden = self.applied
        return Brief(
            context=hidden(brief.context),
            instructions=hidden(brief.instructions),
            formality=brief.formality,
            variety=brief.variety,
            terms=brief.terms,
            history=tuple(
                ChatTurn(turn.pair, hidden(turn.text), hidden(turn.translation))
                for turn in brief.history
            ),
            examples=tuple(Example(*map(hidden, example)) for example in brief.examples),
        )

    def without_personal_terms(self, wanted: Input) -> Input:
        """A term with personal data is not told, so protection pastes it in behind a stand-in.

        This is done to each input, since a glossary's terms join the brief on the way there.
        """
        terms = wanted.brief.terms
        told = tuple(term for term in terms if not any(map(self._is_personal, term)))
        return wanted if told == terms else replace(wanted, brief=replace(wanted.brief, terms=told))

    def _is_personal(self, text: str) -> bool:
        return bool(spans_to_hide(self._source.derived(text), self._patterns, self.values))

    def restored(self, translation: str) -> str:
        return _STAND_IN.sub(lambda found: self._originals.get(found[0], found[0]), translation)


def _translate(
    plan: PlanTranslation, masks: _Masks, source: Source, pair: Pair, brief: Brief
) -> InputPlan[Reply]:
    # The brief comes first, so that texts which share one still do, and can share a call.
    masked_brief = masks.applied_to_brief(brief)
    masked = source.derived(masks.applied(source.text))
    if not masks.values:
        return (yield from plan(masked, pair, masked_brief))
    reply = _checked((yield from plan(masked, pair, masked_brief)), masked)
    if isinstance(reply, Failure) and reply.code == _DAMAGED.code and masked_brief != brief:
        # The system may have copied a stand-in from what it was told.
        bare = Brief(formality=brief.formality, variety=brief.variety, terms=brief.terms)
        reply = as_repaired(_checked((yield from plan(masked, pair, bare)), masked))
    return reply._replace(text=masks.restored(reply.text)) if isinstance(reply, Draft) else reply


def _checked(reply: Reply, masked: Source) -> Reply:
    """A translation must have its text's stand-ins, and nothing else that looks like one."""
    if isinstance(reply, Failure):
        return reply
    for pattern in (_STAND_IN, _LIKE_A_STAND_IN):
        # As sets, since a plural's forms may be more or fewer in the target language.
        if set(pattern.findall(reply.text)) != set(pattern.findall(masked.text)):
            return _DAMAGED
    return reply


def _rewriting(plan: InputPlan[Reply], rewrite: Callable[[Input], Input]) -> InputPlan[Reply]:
    try:
        wants = next(plan)
        while True:
            wants = plan.send((yield list(map(rewrite, wants))))
    except StopIteration as finished:
        reply: Reply = finished.value
        return reply


def _texts_of(brief: Brief) -> Iterator[str]:
    yield from filter(None, [brief.context, brief.instructions])
    for turn in brief.history:
        yield from (turn.text, turn.translation)
    for example in brief.examples:
        yield from example


def _spelling(value: str) -> str:
    """To a judge, a number that a candidate has only regrouped must be the same number."""
    return "".join(filter(str.isalnum, reading_of(value))).casefold()
