"""Ask the engine for one text, in a form that suits it, and mend an answer that has gone wrong."""

from collections.abc import Callable, Iterable, Sequence

import regex

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.checks.length import is_clipped
from polyvote_text.checks.loops import text_without_loops
from polyvote_text.letter_case import in_capitals, in_sentence_case, is_in_capitals
from polyvote_text.sentences import halves, rejoin
from polyvote_text.source import Source, once
from polyvote_workers.engines.drafts import Draft, Reply, as_repaired, made_from
from polyvote_workers.engines.plans import Plan, all_of

_CLIPPED = Failure("clipped", "the translation leaves out most of the text")
_GARBLED = Failure("unspellable", "the translation has an unknown token, such as <unk>")
_UNKNOWN_MARKS = ("<unk>", "⁇", "\ufffd")
_WORD = regex.compile(r"\p{L}\p{Ll}{2,}")
_CAPITAL = regex.compile(r"\b\p{Lu}(?=\p{Ll}+\b)")
_WORDS_IN_CAPITALS = regex.compile(r"\p{Lu}{2}\W{1,3}\p{Lu}")
# How many capitals to lower.
_THE_FIRST, _ALL = 1, 0


def is_mendable(failure: Failure) -> bool:
    """Whether the same words, put another way, may fare better."""
    return failure.code in ("clipped", "damaged", "unfinished", "unspellable")


def ask(source: Source, languages: Pair) -> Plan[Reply]:
    """Ask for the text. What is in capitals goes in sentence case, and gets its capitals back."""
    if is_in_capitals(source):
        return _ask_in_sentence_case(source, languages)
    if _has_a_sentence_in_capitals(source, languages.source):
        segments = source.sentences(languages.source)
        plans = (ask(source.derived(segment.strip()), languages) for segment in segments)
        return in_segments(segments, plans, languages)
    return _ask_whole(source, languages)


def _ask_in_sentence_case(source: Source, languages: Pair) -> Plan[Reply]:
    recased = source.derived(in_sentence_case(source, languages.source))
    reply = yield from _ask_whole(recased, languages)
    if isinstance(reply, Failure):
        return reply
    translation = source.derived(reply.text)
    return reply._replace(text=in_capitals(translation, languages.target, source.text))


@once
def _has_a_sentence_in_capitals(source: Source, language: str) -> bool:
    """Among others."""
    if not _WORDS_IN_CAPITALS.search(source.text) or len(source.sentences(language)) == 1:
        return False
    suspects = filter(_WORDS_IN_CAPITALS.search, source.sentences(language))
    return any(is_in_capitals(source.derived(sentence)) for sentence in suspects)


def _ask_whole(source: Source, languages: Pair) -> Plan[Reply]:
    """Ask for the text as it is. If the answer stops early, ask by sentence, or else in halves."""
    reply = yield from _ask_once(source)
    if reply is not _CLIPPED:
        return reply
    segments = source.sentences(languages.source)
    if len(segments) > 1:
        plans = (_ask_whole(source.derived(segment.strip()), languages) for segment in segments)
        return (yield from in_segments(segments, plans, languages))
    both = halves(source.text)
    if both is None:
        return reply
    plans = (_ask_once(source.derived(half.strip())) for half in both)
    return as_repaired((yield from in_segments(both, plans, languages)))


def ask_past_a_copy(
    source: Source, languages: Pair, is_whole: Callable[[str], bool]
) -> Plan[Reply]:
    """Ask for the text, and again in small letters if it is only copied, as titles often are."""
    text = source.text
    reply = yield from ask(source, languages)
    is_copy = isinstance(reply, Draft) and reply.text == text and not reply.repaired
    if not is_copy or len(_WORD.findall(text)) < 2:
        return reply
    for count in (_THE_FIRST, _ALL):
        lowered = _CAPITAL.sub(lambda capital: capital[0].lower(), text, count=count)
        other = yield from ask(source.derived(lowered), languages)
        if isinstance(other, Failure) or other.text.casefold() == text.casefold():
            continue
        if is_whole(other.text) and not other.repaired:
            first = other.text[0].upper() if text[0].isupper() else other.text[0]
            return other._replace(text=first + other.text[1:])
    return reply


def in_segments(
    segments: Sequence[str], plans: Iterable[Plan[Reply]], languages: Pair
) -> Plan[Reply]:
    """Put each plan's translation in its segment's place."""
    drafts = yield from all_of(plans)
    if isinstance(drafts, Failure):
        return drafts
    translations = [
        None if draft.text.strip() == segment.strip() else draft.text.strip()
        for segment, draft in zip(segments, drafts, strict=True)
    ]
    return made_from(drafts, rejoin(segments, translations, languages.target))


def _ask_once(source: Source) -> Plan[Reply]:
    text = source.text
    if not any(map(str.isalpha, text)):
        return Draft(text)
    [reply] = yield [source]
    if isinstance(reply, Failure):
        return reply
    for mark in _UNKNOWN_MARKS:
        if mark in reply.text and mark not in text:
            return _GARBLED
    if (cut := text_without_loops(text, reply.text)) != reply.text:
        reply = reply._replace(text=cut, repaired=True)
    return _CLIPPED if is_clipped(source, source.derived(reply.text)) else reply
