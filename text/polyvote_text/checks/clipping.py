"""Whether a translation stops early."""

import regex

from polyvote_text.scripts import size_in_letters

# An ellipsis is one end, and the dot of "T. G." or "1. June" is none.
_SENTENCE_END = regex.compile(r"(?<!\p{STerm}|\b[\p{LC}\d]{1,2}(?=\.))\p{STerm}++(?! ?[\p{Ll}\d])")

_FEWEST_LETTERS_TO_JUDGE = 40
# Shares of the source's letters.
_FAR_TOO_SHORT = 0.3
_SHORT = 0.75
_LONG_ENOUGH = 0.9


def is_clipped(source: str, translation: str) -> bool:
    """Whether it is far too short; or rather short, and with too few sentences."""
    size = size_in_letters(source)
    if size < _FEWEST_LETTERS_TO_JUDGE:
        return size > 0 and not translation.strip()
    share = size_in_letters(translation) / size
    if share < _FAR_TOO_SHORT:
        return True
    if share >= _LONG_ENOUGH:
        return False
    sentences = len(_SENTENCE_END.findall(source))
    translated_sentences = len(_SENTENCE_END.findall(translation))
    # A translator may well merge a few sentences of a paragraph, and be brief too.
    is_paragraph = sentences >= (5 if share < _SHORT else 20)
    return is_paragraph and 0 < translated_sentences < 0.8 * sentences
