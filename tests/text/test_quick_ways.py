"""Each quick way to an answer agrees with the full way."""

import re
from random import Random

import pytest

from polyvote_text.language_model import language_model
from polyvote_text.numbers import digits, readings, signs
from polyvote_text.placeholders.patterns import PROTECTED, is_suspect
from polyvote_text.scripts import WORD, size_in_letters, split_words


def random_texts(parts, count=2000):
    random = Random(1)
    return ["".join(random.choices(parts, k=random.randrange(8))) for _ in range(count)]


def test_words_and_letters_are_found_in_latin_1_as_in_any_script():
    characters = [*map(chr, [*range(0x110), *range(0x2000, 0x2072)]), *"a?ж\u0301\ud800" * 10]
    for text in [*characters, *random_texts(characters)]:
        assert split_words(text) == WORD.findall(text)
        assert size_in_letters(text) == sum(map(str.isalpha, text))


@pytest.mark.parametrize("pattern", [digits._NUMBER, signs._NEGATIVE], ids=["number", "negative"])
def test_a_look_at_the_first_character_loses_no_number(pattern):
    full = re.compile(re.sub(r"^\s*\(\?=\[.*?\]\)", "", pattern.pattern), pattern.flags)
    assert full.pattern != pattern.pattern
    parts = [*"150٣.,: -–－−$x", "000", "Minus ", "МИНУС ", "мінус ", "マイナス", "零下"]
    for text in random_texts(parts, 5000):
        found, expected = ([each.span() for each in way.finditer(text)] for way in (pattern, full))
        assert found == expected


def test_only_a_source_with_am_or_pm_can_be_twelve_hours_out():
    translation, faults = "12 Uhr, 5:30 Uhr", 0
    for source in random_texts(["12", "5", ":30", " ", ".", "am", "PM", "p. m", "A.M."]):
        is_noon = readings._makes_noon_of_midnight(source, translation)
        expected = is_noon or readings._makes_morning_of_evening(source, translation)
        assert readings.is_twelve_hours_out(source, translation) == expected
        faults += expected
    assert faults > 10


def test_a_text_that_is_not_suspect_has_nothing_to_protect():
    parts = [*"%%&&::$$  1s.;#(C-", "amp", "name", "mailto", "http", "% ", ": ", "& ", "$5"]
    passed = [text for text in random_texts(parts, 20_000) if not is_suspect(text)]
    assert [text for text in passed if PROTECTED.search(text)] == []
    assert sum(not set(text).isdisjoint("%&:$") for text in passed) > 1000


# The model knows Serbian in two scripts.
@pytest.mark.parametrize("languages", [("en", "de"), ("sr", "hr"), ("ru", "sr"), ("ja", "zh")])
def test_the_odds_of_two_languages_are_those_in_the_ranking_of_all(languages):
    parts = ["the ", "DOOR ", "die ", "Tür ", "vrata ", "врата ", "это ", "の", "门", "7", "\ud800"]
    for text in random_texts(parts, 300):
        one, other = map(dict(language_model().rank(text)).get, languages)
        # With no feature at all, the ranking counts each script as a language.
        if min(one, other) > 1e-20 and max(one, other) != 2 * min(one, other):
            assert language_model().odds(text, *languages) == pytest.approx(one / other, 1e-3)
