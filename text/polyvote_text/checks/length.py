"""Whether a translation stops early, or is far too short or too long for its source."""

import re
from functools import lru_cache

import regex

from polyvote_schemas.languages import Pair
from polyvote_text.languages import Language
from polyvote_text.source import Source, once

_DIGIT = re.compile(r"\d")
# A number may be written out: 97 is "siebenundneunzig".
_LETTERS_FOR_A_DIGIT = 8
# Multiples of the source's letters. benchmarks/warning_alarms.py counts their false alarms.
_FAR_TOO_SHORT = 0.45
_FAR_TOO_LONG = 2.2
# In letters. Short texts vary most: "FAQ" is "Häufig gestellte Fragen".
_SLACK_BELOW = 5
_SLACK_ABOVE = 20
_SLACK_OF_GROWTH = 12
# A rough size for each letter of English, in the scripts that need fewer letters.
_SIZE_BY_SCRIPT = {
    "Arab": 0.85,
    "Beng": 0.65,
    "Deva": 0.6,
    "Ethi": 0.6,
    "Gujr": 0.6,
    "Guru": 0.6,
    "Hebr": 0.75,
    "Jpan": 0.8,
    "Khmr": 0.75,
    "Knda": 0.7,
    "Mlym": 0.75,
    "Mymr": 0.65,
    "Orya": 0.65,
    "Sinh": 0.65,
    "Taml": 0.8,
    "Telu": 0.65,
    "Thai": 0.9,
    "Tibt": 0.75,
}

# An ellipsis is one end, and the dot of "T. G." or "1. June" is none.
_SENTENCE_END = regex.compile(r"(?<!\p{STerm}|\b[\p{LC}\d]{1,2}(?=\.))\p{STerm}++(?! ?[\p{Ll}\d])")
_FEWEST_LETTERS_TO_JUDGE = 40
# Shares of the source's letters.
_SURELY_CLIPPED = 0.3
_SHORT = 0.75
_LONG_ENOUGH = 0.9


def has_wrong_length(source: Source, translation: Source, pair: Pair) -> bool:
    before, after = _size(source, pair.source), _size(translation, pair.target)
    # Numbers are counted only if they could excuse the length.
    least = _FAR_TOO_SHORT * before - _SLACK_BELOW
    if before and (not after or after < least):
        spelled = after + _size_of_numbers(translation)
        return not spelled or spelled < least
    if after <= _FAR_TOO_LONG * before + _SLACK_ABOVE:
        return False
    return after > _FAR_TOO_LONG * (before + _size_of_numbers(source)) + _SLACK_ABOVE


def growth(source: Source, translation: Source, pair: Pair) -> float:
    """How many times as long it is. A few letters more or less count for little."""
    before, after = _size(source, pair.source), _size(translation, pair.target)
    return (after + _SLACK_OF_GROWTH) / (before + _SLACK_OF_GROWTH)


@once
def count_sentences(text: Source) -> int:
    """Roughly, and far more quickly than they can be split."""
    return sum(any(map(str.isalnum, part)) for part in _SENTENCE_END.split(text.text))


def _size(text: Source, language: str) -> float:
    """In letters of English, without its numbers."""
    return text.letters / _usual_size(language)


def _size_of_numbers(text: Source) -> int:
    return _LETTERS_FOR_A_DIGIT * len(_DIGIT.findall(text.text))


@lru_cache(maxsize=256)
def _usual_size(language: str) -> float:
    return _SIZE_BY_SCRIPT.get(Language.of(language).script or "", 1.0)


def is_clipped(source: Source, translation: Source) -> bool:
    """Whether it is far too short; or rather short, and with too few sentences."""
    size = source.letters
    if size < _FEWEST_LETTERS_TO_JUDGE:
        return size > 0 and not translation.text.strip()
    share = translation.letters / size
    if share < _SURELY_CLIPPED:
        return True
    if share >= _LONG_ENOUGH:
        return False
    sentences = len(_SENTENCE_END.findall(source.text))
    translated_sentences = len(_SENTENCE_END.findall(translation.text))
    # A translator may well merge a few sentences of a paragraph, and be brief too.
    is_paragraph = sentences >= (5 if share < _SHORT else 20)
    return is_paragraph and 0 < translated_sentences < 0.8 * sentences
