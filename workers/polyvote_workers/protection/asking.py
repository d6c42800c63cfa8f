"""Ask the engine for one text, and mend an answer that loops, stops early or only copies it."""

from collections.abc import Callable, Iterable, Sequence

import regex

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.checks.degeneration import is_clipped, without_loops
from polyvote_text.sentences import halves, rejoin, split_sentences
from polyvote_workers.protection.plans import Draft, Plan, Reply, all_of

_CLIPPED = Failure("clipped", "the translation leaves out most of the text")
_GARBLED = Failure("unspellable", "the translation has a mark for an unknown character")
_UNKNOWN_MARKS = ("<unk>", "⁇", "\ufffd")
_WORD = regex.compile(r"\p{L}\p{Ll}{2,}")
_CAPITAL = regex.compile(r"\b\p{Lu}(?=\p{Ll}+\b)")


def is_mendable(failure: Failure) -> bool:
    """Whether the same words, put another way, may fare better."""
    return failure.code in ("clipped", "damaged", "unfinished", "unspellable")


def ask(text: str, languages: Pair) -> Plan[Reply]:
    reply = yield from _ask_once(text)
    if reply is not _CLIPPED:
        return reply
    if len(pieces := list(split_sentences(text, languages.source))) > 1:
        plans = (ask(piece.strip(), languages) for piece in pieces)
        return (yield from in_pieces(pieces, plans, languages))
    if not (both := halves(text)):
        return reply
    reply = yield from in_pieces(both, (_ask_once(half.strip()) for half in both), languages)
    return reply if isinstance(reply, Failure) else Draft(reply.text, repaired=True)


def ask_past_a_copy(text: str, languages: Pair, is_whole: Callable[[str], bool]) -> Plan[Reply]:
    """Small models copy a message that looks like a title, and translate it in small letters."""
    reply = yield from ask(text, languages)
    if reply != Draft(text) or len(_WORD.findall(text)) < 2:
        return reply
    for count in (1, 0):
        lowered = _CAPITAL.sub(lambda capital: capital[0].lower(), text, count=count)
        other = yield from ask(lowered, languages)
        if isinstance(other, Failure) or other.text.casefold() == text.casefold():
            continue
        if is_whole(other.text) and not other.repaired:
            first = other.text[0].upper() if text[0].isupper() else other.text[0]
            return Draft(first + other.text[1:])
    return reply


def in_pieces(pieces: Sequence[str], plans: Iterable[Plan[Reply]], languages: Pair) -> Plan[Reply]:
    """Put each plan's translation in its piece's place."""
    drafts = yield from all_of(plans)
    if isinstance(drafts, Failure):
        return drafts
    translations = [
        None if draft.text.strip() == piece.strip() else draft.text.strip()
        for piece, draft in zip(pieces, drafts, strict=True)
    ]
    text = rejoin(pieces, translations, languages.target)
    return Draft(text, any(draft.repaired for draft in drafts))


def _ask_once(text: str) -> Plan[Reply]:
    if not any(map(str.isalpha, text)):
        return Draft(text)
    [reply] = yield [text]
    if isinstance(reply, Failure):
        return reply
    if any(mark in reply.text and mark not in text for mark in _UNKNOWN_MARKS):
        return _GARBLED
    if (cut := without_loops(text, reply.text)) != reply.text:
        reply = Draft(cut, repaired=True)
    return _CLIPPED if is_clipped(text, reply.text) else reply
