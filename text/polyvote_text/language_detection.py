"""Whether a text needs no translation, because it is in the target language already.

A wrong yes leaves a text untranslated, and a wrong no costs only a decode. So every doubt is a no.
"""

from polyvote_schemas.languages import Pair
from polyvote_text.language_model import language_model
from polyvote_text.languages import Language
from polyvote_text.placeholders.prose import prose_of
from polyvote_text.relatives import are_close_relatives, are_one_language


def is_already_translated(text: str, pair: Pair) -> bool:
    if are_one_language(*pair) or are_close_relatives(*pair) or len(text) < 20:
        return False
    label, probability = language_model().classify(prose_of(text)[:1000])
    return label == Language.of(pair.target).code and probability > 0.9
