import pytest

from polyvote_schemas.languages import Pair
from polyvote_text.columns import foreign_header_languages, named_columns


@pytest.mark.parametrize("in_phrases", [False, True])
@pytest.mark.parametrize(
    ("header", "pair", "columns"),
    [
        ("Source|Target", "en:de", (0, 1)),
        ("en-score|de-score|target|source", "en:de", (3, 2)),
        ("Translation|Term", "en:de", (1, 0)),
        ("id| DE |en_GB", "en:de", (2, 1)),
        ("Deutsch|Englisch", "en:de", (1, 0)),
        ("deu|eng", "en:de", (1, 0)),
        ("pt-PT|pt-BR", "pt-BR:pt-PT", (1, 0)),
        ("English|German|de-CH", "en:de-CH", (0, 2)),
        ("English|Englisch", "en:de", None),
        ("Good day.|Guten Tag.", "en:de", None),
    ],
)
def test_a_header_names_both_sides(header, pair, columns, in_phrases):
    assert named_columns(header.split("|"), Pair.parse(pair), in_phrases=in_phrases) == columns


@pytest.mark.parametrize(
    "row", ["I speak English.|Ich spreche Deutsch.", "English?|Deutsch?", "Term (en_US)|de-DE"]
)
def test_a_name_among_other_words_counts_only_on_request(row):
    cells, pair = row.split("|"), Pair("en", "de")
    assert named_columns(cells, pair) is None
    assert named_columns(cells, pair, in_phrases=True) == (0, 1)


@pytest.mark.parametrize(
    ("row", "pair", "languages"),
    [
        ("EN|fr-CA", "en:de", ["en", "fr"]),
        ("English|French", "en:de", ["en", "fr"]),
        ("eng|fra", "en:de", ["en", "fr"]),
        ("to|an", "en:de", []),
        ("in|en", "en:es", []),
        ("est|es", "fr:es", []),
    ],
)
def test_a_header_for_another_pair_is_told_from_short_words(row, pair, languages):
    assert (
        foreign_header_languages(row.split("|"), Pair.parse(pair), with_long_codes=True)
        == languages
    )


def test_a_corpus_may_start_with_words_that_are_also_codes():
    assert foreign_header_languages(["spa", "sun"], Pair("es", "en"), with_long_codes=False) == []
