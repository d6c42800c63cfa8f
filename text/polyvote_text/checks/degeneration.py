"""The two ways in which a translator runs off the rails: it loops, or it stops early."""

import re

import regex

from polyvote_text.placeholders.patterns import UNSPACED

_SPACED_LOOP = re.compile(r"(?<!\w)([^\W\d_].{0,200}?)(?:[\s,.;:!?]+\1(?!\w)){2,}")
# These scripts repeat a character or two in ordinary words, so it takes a round more.
_UNSPACED_LOOP = regex.compile(rf"({UNSPACED}.{{0,60}}?)(?:\W{{0,3}}\1){{3,}}")
_SYLLABLE = regex.compile(r"[\p{Han}\p{Hangul}]")
# An ellipsis is one end, and the dot of "T. G." or "1. June" is none.
_SENTENCE_END = regex.compile(r"(?<!\p{STerm}|\b[\p{LC}\d]{1,2}(?=\.))\p{STerm}++(?! ?[\p{Ll}\d])")

_SHORTEST_CLIPPED = 40
_LEAST_SHARE = 0.3
# Laughter and cries are written with one character many times, as in 哈哈哈哈.
_LEAST_ROUNDS_OF_A_LETTER = 16


def without_loops(source: str, translation: str) -> str:
    """Cut to one round what repeats with no cause in the source."""
    if not _repeats(translation):
        return translation
    growth = _size(translation) / max(_size(source), 1)
    if growth < 5 and _repeats(source.casefold()):
        return translation
    # "Yes. Yeah. Yep." may well become "Ja. Ja. Ja.", but it grows no longer by that.
    rounds = 3 if growth > 1.5 else 6
    spaced = _SPACED_LOOP.sub(lambda loop: _one_round(loop[0], loop[1], rounds), translation)
    return _UNSPACED_LOOP.sub(lambda loop: _one_round(loop[0], loop[1], rounds), spaced)


def is_clipped(source: str, translation: str) -> bool:
    """Far too short; or rather short, and with too few sentences."""
    size = _size(source)
    if size < _SHORTEST_CLIPPED:
        return size > 0 and not translation.strip()
    share = _size(translation) / size
    if not _LEAST_SHARE <= share < 0.9:
        return share < _LEAST_SHARE
    before, after = (len(_SENTENCE_END.findall(text)) for text in (source, translation))
    # A translator may well merge a few sentences of a paragraph, and be brief too.
    return before >= (5 if share < 0.75 else 20) and 0 < after < 0.8 * before


def _repeats(text: str) -> bool:
    return bool(_SPACED_LOOP.search(text) or (not text.isascii() and _UNSPACED_LOOP.search(text)))


def _one_round(loop: str, unit: str, rounds: int) -> str:
    least = rounds if len(unit) > 1 else _LEAST_ROUNDS_OF_A_LETTER
    return unit if loop.count(unit) >= least else loop


def _size(text: str) -> int:
    """In letters, where a Chinese or Korean character is worth three."""
    return sum(map(str.isalpha, text)) + 2 * len(_SYLLABLE.findall(text))
