"""The faults that show in a translation with no reference to compare it with."""

from collections.abc import Iterable
from contextlib import suppress

from polyvote_schemas.languages import Pair
from polyvote_text.checks.length import has_wrong_length
from polyvote_text.checks.not_a_translation import is_no_translation
from polyvote_text.checks.numbers import has_wrong_numbers
from polyvote_text.checks.themes import themes
from polyvote_text.checks.untranslated import is_untranslated
from polyvote_text.language_model import language_model
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.numbers.currencies import currencies_by_amount
from polyvote_text.numbers.in_words import numbers_in_words
from polyvote_text.source import Source, once

_CHECKS = {
    "untranslated": is_untranslated,
    "numbers": has_wrong_numbers,
    "length": has_wrong_length,
    "not_a_translation": is_no_translation,
}
PLAIN_FAULTS = tuple(_CHECKS)
# A model may have a hundred, and each takes a tenth of a second.
_MOST_LANGUAGES_LOADED_AHEAD = 4


def load_tables(pairs: Iterable[Pair]) -> None:
    """Load now what the checks would load on first use."""
    language_model()
    languages = list(dict.fromkeys(language for pair in pairs for language in pair))
    for language in languages[:_MOST_LANGUAGES_LOADED_AHEAD]:
        numbers_in_words("", language)
        currencies_by_amount("", language)
        themes(Source(""), language)


@once
def plain_faults(source: Source, translation: str, pair: Pair) -> tuple[str, ...]:
    """The codes of the checks that fail. A warned candidate loses, so a check in doubt passes."""
    found = {
        code
        for before, after in _side_by_side(source, source.derived(translation, source.format))
        for code, fails in _CHECKS.items()
        if fails(before, after, pair)
    }
    return tuple(code for code in PLAIN_FAULTS if code in found)


def _side_by_side(source: Source, translation: Source) -> list[tuple[Source, Source]]:
    """The prose of each unit and of its translation, or of the whole where they do not pair up."""
    texts = [(source, translation)]
    if source.format == "html":
        with suppress(PastLimitError):
            if len(before := source.units) == len(after := translation.units):
                texts = list(zip(before, after, strict=True))
    return [(_prose_of(text), _prose_of(translated)) for text, translated in texts]


def _prose_of(text: Source) -> Source:
    try:
        return text.words.prose
    except PastLimitError:
        return text.prose
