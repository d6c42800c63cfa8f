"""Find the numbers that are written in words. In doubt a word is taken for a number."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from polyvote_text.languages import Language
from polyvote_text.numbers.conventions import month_names, scale_words
from polyvote_text.numbers.spelling import spellings
from polyvote_text.scripts import size_in_letters
from polyvote_text.word_splitting import split_words

# Larger numbers are spelled only when they are looked for.
LARGEST_LISTED = 100
_MOST_WORDS_IN_A_NUMBER = 5  # quatre-vingt-dix-sept has four
_SHORTEST_STEM = 3
_LONGEST_STEM = 32
_ACCENT = re.compile(r"[\u0300-\u036f]")
_ROMAN = re.compile(r"(?<![A-Za-z])(?=[XVI])(X{0,3})(IX|IV|V?I{0,3})(?![A-Za-z])")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
# Words for numbers, and irregular forms, that the spelling rules do not have.
_OTHER_WORDS = {
    "en": {
        0: "no none nil midnight",
        1: "a an once single per each every",
        2: "twice double both couple pair twin fortnight",
        3: "thrice triple trio",
        4: "quarter",
        6: "half",
        10: "decade",
        12: "dozen noon midday midnight",
        14: "fortnight",
        15: "quarter",
        24: "midnight",
        30: "half",
        50: "half",
        100: "century",
    },
    "de": {0: "kein Mitternacht", 2: "beide doppelt", 10: "Jahrzehnt", 12: "Dutzend Mittag"}
    | {15: "Viertel", 24: "Mitternacht", 30: "halb", 50: "Hälfte", 100: "hundert"},
    "ja": {30: "半", 50: "半"},
    "zh": {2: "两 兩 双 雙", 30: "半", 50: "半"},
    "cs": {2: "dvou dvěma oba obě", 3: "třech třemi", 15: "čtvrt", 30: "půl"},
    "uk": {2: "двох двома обидва", 3: "трьох трьома", 4: "чотирьох", 5: "пʼяти", 6: "шести"},
}


class _Lexicon(NamedTuple):
    """The keys are folded, and have no spaces or hyphens."""

    whole_words: dict[str, set[int]]
    stems: dict[str, set[int]]  # what an inflected form or a compound begins with
    beginnings: frozenset[str]  # the first letter or two of each


def numbers_in_words(text: str, language: str) -> set[int]:
    """The small numbers, months and Roman numerals. "Ninety-seven" is 97, and neither 90 nor 7."""
    lexicon, words = _lexicon(language), _folded_words(text)
    found = {10 * len(tens) + _ROMAN_UNITS.index(units) for tens, units in _ROMAN.findall(text)}
    position = 0
    while position < len(words):
        length = 1
        if words[position][:2] in lexicon.beginnings:
            ahead = words[position : position + _MOST_WORDS_IN_A_NUMBER]
            numbers, length = _longest_number(ahead, lexicon)
            found |= numbers
        position += length
    return found | _told_from_the_next_hour(found)


def _told_from_the_next_hour(found: set[int]) -> set[int]:
    """The time 2:30 is "halb drei", and 2:45 is "a quarter to three"."""
    if found.isdisjoint({15, 30}):
        return set()
    hours = {hour - 1 or 12 for hour in found if 1 <= hour <= 12}
    return hours | {45} if 15 in found else hours


def spells_out(text: str, number: int, language: str) -> bool:
    """For a number that is too large to be listed. Its last letter may be inflected."""
    letters = _folded(text)
    return any(
        _without_ending(_folded(spelling)) in letters for spelling in spellings(number, language)
    )


def _longest_number(words: list[str], lexicon: _Lexicon) -> tuple[set[int], int]:
    """What the first words may mean, and how many of them it takes."""
    for length in range(len(words), 0, -1):
        joined = "".join(words[:length])
        if joined in lexicon.whole_words:
            return lexicon.whole_words[joined], length
        start_of_last = len(joined) - len(words[length - 1])
        shortest = start_of_last + _SHORTEST_STEM if start_of_last else 1
        for end in range(min(len(joined), _LONGEST_STEM), shortest - 1, -1):
            if joined[:end] in lexicon.stems:
                return lexicon.stems[joined[:end]], length
    return set(), 1


@lru_cache(maxsize=64)
def _lexicon(language: str) -> _Lexicon:
    inflected = [
        (spelling, number)
        for number in range(LARGEST_LISTED + 1)
        for spelling in spellings(number, language)
    ]
    inflected += month_names(language, "wide").items()
    inflected += [(word, scale) for word, scale in scale_words(language).items() if len(word) > 1]
    others = _OTHER_WORDS.get(Language.of(language).code, {})
    inflected += [(word, number) for number, words in others.items() for word in words.split()]

    whole_words: dict[str, set[int]] = {}
    stems: dict[str, set[int]] = {}
    for word, number in [*inflected, *month_names(language, "abbreviated").items()]:
        whole_words.setdefault(_folded(word), set()).add(number)
    for word, number in inflected:
        for stem in (_folded(word), _without_ending(_folded(word))):
            if size_in_letters(stem) >= _SHORTEST_STEM:
                stems.setdefault(stem, set()).add(number)
    beginnings = frozenset(word[:length] for word in whole_words for length in (1, 2))
    return _Lexicon(whole_words, stems, beginnings)


def _without_ending(word: str) -> str:
    return word[:-1] if len(word) > 4 and word.islower() else word


@lru_cache(maxsize=16)
def _folded(text: str) -> str:
    return "".join(_folded_words(text))


def _folded_words(text: str) -> list[str]:
    """In small letters and with no accents, which inflection changes: pět, pátý."""
    text = text.casefold().replace("ʼ", "'")
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return split_words(text)
