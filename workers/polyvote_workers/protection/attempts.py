"""The attempts made on one text, from the best for its wording to the surest to keep it whole."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.checks.damage import is_intact
from polyvote_text.placeholders.parsing import (
    Kind,
    Part,
    branches,
    joined,
    parse,
    refined,
    words_with,
)
from polyvote_workers.protection.asking import ask, ask_past_a_copy, in_pieces, is_mendable
from polyvote_workers.protection.glossary import Glossary, uses_terms
from polyvote_workers.protection.plans import Draft, Plan, Reply, all_of, together
from polyvote_workers.protection.segments import sentences
from polyvote_workers.protection.stand_ins import STYLES, Masked
from polyvote_workers.protection.tags import Retagger, phrases, untagged

MOST_PROTECTED = 4000
_TOO_MANY = Failure("too_long", f"the text has over {MOST_PROTECTED} tags and placeholders")
_DAMAGED = Failure("damaged", "a placeholder, tag, address or term did not come back whole")


class Attempts:
    """`unspellable` is None for a system whose vocabulary is unknown, which may read markup."""

    def __init__(
        self, languages: Pair, glossary: Glossary, unspellable: Callable[[str], set[str]] | None
    ) -> None:
        self._languages = languages
        self._glossary = glossary
        self._unspellable = unspellable

    def translate(self, text: str) -> Plan[Reply]:
        parts = parse(text)
        with_terms = self._glossary.applied(parts)
        protected = sum(part.kind is not Kind.TEXT for part in with_terms)
        if not protected and not (self._unspellable and self._unspellable(text)):
            return (yield from ask(text, self._languages))
        if protected > MOST_PROTECTED:
            return _TOO_MANY
        if not self._unspellable and any(map(_is_wordy, parts)):
            reply = yield from ask(text, self._languages)
            if _settles(reply, text, with_terms):
                return reply
        reply = yield from self._message(parts)
        return reply if isinstance(reply, Failure) or is_intact(text, reply.text) else _DAMAGED

    def _message(self, parts: Sequence[Part]) -> Plan[Reply]:
        choices = yield from all_of(self._choice(p.text) for p in parts if p.kind is Kind.CHOICE)
        if isinstance(choices, Failure):
            return choices
        done = (Part(Kind.CHOICE, choice.text) for choice in choices)
        parts = [next(done) if part.kind is Kind.CHOICE else part for part in parts]
        cut = list(sentences(parts, self._languages.source))
        plans = map(self._sentence, cut)
        reply = yield from in_pieces(list(map(joined, cut)), plans, self._languages)
        return _repaired(reply) if any(choice.repaired for choice in choices) else reply

    def _choice(self, text: str) -> Plan[Reply]:
        syntax, messages = branches(text)
        drafts = yield from all_of(map(self._message, messages))
        if isinstance(drafts, Failure):
            return drafts
        pieces = zip(syntax, [*(draft.text for draft in drafts), ""], strict=True)
        return Draft("".join(chain(*pieces)), any(draft.repaired for draft in drafts))

    def _sentence(self, parts: list[Part]) -> Plan[Reply]:
        source = joined(parts)
        # Left to itself, a system inflects a term. One that is forced on it is a repair.
        free, forced = self._spellable(parts), self._spellable(self._glossary.applied(parts))
        ways = [(free, STYLES[0])] * (free != forced) + [(forced, style) for style in STYLES]
        for shown, style in ways:
            reply = yield from self._masked(Masked(shown, style))
            if _settles(reply, source, forced if shown is free else ()):
                return reply if shown == free else _repaired(reply)
        plans = map(self._fragment, forced)
        reply = yield from in_pieces([part.text for part in forced], plans, self._languages)
        return _repaired(reply)

    def _spellable(self, parts: list[Part]) -> list[Part]:
        characters = self._unspellable(joined(parts)) if self._unspellable else set()
        return refined(parts, partial(words_with, characters))

    def _masked(self, masked: Masked) -> Plan[Reply]:
        source, root = untagged(masked.parts)
        if not masked.has_words(source):
            return Draft(masked.original)
        wanted = [phrase for phrase in phrases(source, root) if masked.has_words(phrase)]
        whole = ask_past_a_copy(source, self._languages, masked.came_back)
        reply, *replies = yield from together([whole, *(ask(t, self._languages) for t in wanted)])
        if isinstance(reply, Failure):
            return reply
        if passing := [r for r in replies if isinstance(r, Failure) and r.retryable]:
            return passing[0]
        if not masked.came_back(reply.text):
            return _DAMAGED
        alone = {p: r.text for p, r in zip(wanted, replies, strict=True) if isinstance(r, Draft)}
        retagger = Retagger(source, alone)
        text = masked.restored(retagger.tagged(root, reply.text.strip()))
        return Draft(text, reply.repaired or retagger.guessed)

    def _fragment(self, part: Part) -> Plan[Reply]:
        if part.kind is Kind.TEXT:
            return (yield from ask(part.text.strip(), self._languages))
        return Draft(part.text.strip())


def _is_wordy(part: Part) -> bool:
    return part.kind in (Kind.TEXT, Kind.CHOICE) and any(map(str.isalpha, part.text))


def _settles(reply: Reply, source: str, terms: Sequence[Part]) -> bool:
    if isinstance(reply, Failure):
        return not is_mendable(reply)
    return is_intact(source, reply.text) and uses_terms(terms, reply.text)


def _repaired(reply: Reply) -> Reply:
    return reply if isinstance(reply, Failure) else Draft(reply.text, repaired=True)
