import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polyvote_text.sentences import halves, rejoin, split_sentences

AWKWARD = st.lists(
    st.sampled_from([*"aBЯé1 .!?。…\"'“”()「」😀\t\n\r\xa0\u3000\u2028\0", "Dr", ". ", "Word"])
).map("".join)


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", [" Dr. Smith paid 3.50 on Jan. 5. ", "Was it enough?  ", "Yes!"]),
        ("en", ["A heading\r\n", "\n", "A line.\n"]),
        ("en", ['She said: "It rains. ', 'Stay here." ', "He stayed."]),
        ("en", ['"Why?" she asked.']),
        ("de", ["Am 3. Oktober ist z. B. frei. ", "Gut."]),
        ("ja", ["今日は晴れです。", "本当？", "はい"]),
        ("ja", ["権限を得た。", "6月に公開した。\u3000", "iPhoneは売れた。"]),
        ("zh", ["你好。", "再见！"]),
        ("hi", ["यह घर है। ", "वह छोटा है।"]),
        ("ru", ["Это А.\xa0С.\xa0Пушкин. ", "Он поэт."]),
        ("en", ["See https://example.com/Docs.Index?Page=1 now. ", "Use ASP.NET (or F.Sharp)."]),
        ("en", ['Call "System.Console.WriteLine" here. ', "Good."]),
        ("zh", ["请用ASP.NET写。", "他说：“好。”", "再见"]),
        ("en", ["\tItem\t", "Price     ", "In  stock\t\n"]),
        ("qqq", ["One is here. ", "Two is there."]),
    ],
)
def test_sentences(language, expected):
    assert list(split_sentences("".join(expected), language)) == expected


@settings(derandomize=True, deadline=None, max_examples=500)
@given(AWKWARD, st.sampled_from(["en", "de", "ru", "ja", "el", "fi"]))
def test_splitting_and_rejoining_lose_nothing(text, language):
    pieces = list(split_sentences(text, language))
    assert "".join(pieces) == text
    assert rejoin(pieces, [None] * len(pieces), language) == text


@pytest.mark.parametrize("unit", ["It rains. ", "“A. ", "(", ".", "a", "。", "\n"])
def test_the_largest_text_loses_nothing(unit):
    text = unit * (65_536 // len(unit.encode()))
    assert "".join(split_sentences(text, "en")) == text


@pytest.mark.parametrize(
    "expected",
    [
        ("one two three; ", "four, five six seven eight"),
        ("one two three, ", "four five six seven eight"),
        ("one two ", "three four"),
        ("一二三，", "四五六七八九"),
        ("一二", "三四"),
        ("See ", "https://example.com/a/very/long/path "),
        ("见", "https://example.com/a/very/long/path"),
    ],
)
def test_halves_part_at_the_best_break(expected):
    assert halves("".join(expected)) == expected


def test_a_run_with_no_break_has_no_halves():
    assert halves(" https://example.com/a,b.C?d=1 ") is None


@pytest.mark.parametrize(
    ("pieces", "translations", "language", "expected"),
    [
        ([" One.  ", "Two.\n"], ["Eins.", "Zwei."], "de", " Eins.  Zwei.\n"),
        (["一。", "二。"], ["One.", "Two."], "en", "One. Two."),
        (["One. ", "Two.\n", "Three. "], ["一。", "二。", "三。"], "zh", "一。二。\n三。 "),
        (["1. ", "One.\n", "\n", "Two."], [None, "一。", None, "二。"], "ja", "1. 一。\n\n二。"),
    ],
)
def test_rejoin(pieces, translations, language, expected):
    assert rejoin(pieces, translations, language) == expected
