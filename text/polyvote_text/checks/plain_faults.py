"""The faults that show in a translation with no reference to compare it with."""

from polyvote_schemas.languages import Pair
from polyvote_text.checks.length import has_wrong_length
from polyvote_text.checks.numbers import has_wrong_numbers
from polyvote_text.checks.untranslated import is_untranslated
from polyvote_text.placeholders.prose import prose_of

_CHECKS = {
    "untranslated": is_untranslated,
    "numbers": has_wrong_numbers,
    "length": has_wrong_length,
}
PLAIN_FAULTS = tuple(_CHECKS)


def plain_faults(source: str, translation: str, pair: Pair) -> tuple[str, ...]:
    """The codes of the checks that fail. A warned candidate loses, so a check in doubt passes."""
    source, translation = prose_of(source), prose_of(translation)
    return tuple(code for code, fails in _CHECKS.items() if fails(source, translation, pair))
