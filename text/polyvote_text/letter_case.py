"""Take a text out of capitals, which models translate badly, and put its translation into them."""

import re
import unicodedata
from collections.abc import Iterator

import regex

from polyvote_text.languages import Language
from polyvote_text.markup.pieces import Found, Kind, Piece, refined
from polyvote_text.placeholders.prose import prose_pieces
from polyvote_text.scripts import SPACED_LETTER
from polyvote_text.word_splitting import split_words

# What may be a code such as A4, or the stand-in X1.
_TOKEN = regex.compile(rf"{SPACED_LETTER}+")
_VOWEL = re.compile("[AEIOUYÆØƏ]")
_FEWEST_LETTERS_IN_A_WORD = 4
_FEWEST_WORDS_IN_A_SHORT_SENTENCE = 2
# Acronyms that are as long as a word and have its vowels.
_ACRONYMS = frozenset(
    {"ANSI", "ASCII", "BIOS", "FIFA", "IBAN", "IEEE", "IMAP", "JPEG", "JSON", "MIME", "MPEG"}
    | {"NASA", "NATO", "OECD", "TOML", "UEFA", "UNESCO", "UNICEF", "UUID", "WLAN", "YAML"}
)
_SHORT_ACRONYMS = frozenset({"AI", "API", "CPU", "EU", "FAQ", "GPU", "ID", "IP", "OK", "UK", "URL"})
_SHORT_ACRONYMS |= {"USA", "USB"}

_DOTTED_I_LANGUAGES = ("az", "crh", "tr")
_ENGLISH_I = re.compile(r"\bi\b(?!\.\w)")
_WORD_OR_SENTENCE_END = regex.compile(r"(?P<word>\w+)|[.!?…][\"'”’»)]*+\s|\n")
_GREEK_WORD = regex.compile(r"\p{Greek}[\p{Greek}\p{M}]*")
_GREEK_ACCENT = re.compile("[\u0300\u0301\u0313\u0314\u0342]")
# Two vowels that only the accent keeps apart, as in Μάιος.
_GREEK_HIATUS = re.compile("([ΑΕΟΥ]\u0301Ι|[ΑΕΟ]\u0301Υ)(?!\u0308)")


def is_in_capitals(text: str) -> bool:
    """Whether its words are all in capitals, and are not just acronyms."""
    prose = " ".join(piece.source for piece in prose_pieces(text) if piece.kind is Kind.TEXT)
    if not any(map(str.isupper, prose)):
        return False
    words = [word for word in split_words(prose) if not _has_digit(word)]
    if not all(map(str.isupper, words)):
        return False
    spoken = [word for word in words if not _is_acronym(word)]
    if any(len(word) >= _FEWEST_LETTERS_IN_A_WORD for word in spoken):
        return True
    return sum(len(word) > 1 for word in spoken) >= _FEWEST_WORDS_IN_A_SHORT_SENTENCE


def in_sentence_case(text: str, language: str) -> str:
    """Small letters, but for acronyms and each sentence's first. Names lose their capitals."""
    code = Language.of(language).code
    written = []
    begins_sentence = True

    def recased(match: regex.Match[str]) -> str:
        nonlocal begins_sentence
        word, is_first = match["word"], begins_sentence
        begins_sentence = not word
        if not word or word in _ACRONYMS or word in _SHORT_ACRONYMS:
            return match[0]
        small = _in_small_letters(word, code)
        return word[0] + small[len(_in_small_letters(word[0], code)) :] if is_first else small

    for piece in _pieces(text):
        if piece.kind is Kind.TEXT:
            prose = _WORD_OR_SENTENCE_END.sub(recased, piece.source)
            written.append(_ENGLISH_I.sub("I", prose) if code == "en" else prose)
        else:
            written.append(piece.source)
            begins_sentence = piece.kind is Kind.BOUNDARY or (
                begins_sentence and not _stands_for_a_word(piece)
            )
    return "".join(written)


def in_capitals(text: str, language: str) -> str:
    code = Language.of(language).code
    return "".join(
        _in_capital_letters(piece.source, code) if piece.kind is Kind.TEXT else piece.source
        for piece in _pieces(text)
    )


def _pieces(text: str) -> list[Piece]:
    return refined(prose_pieces(text), _tokens_with_digits)


def _tokens_with_digits(text: str) -> Iterator[Found]:
    for token in _TOKEN.finditer(text):
        if _has_digit(token[0]):
            yield *token.span(), Piece(Kind.WORD, token[0])


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _stands_for_a_word(piece: Piece) -> bool:
    return piece.kind in (Kind.WORD, Kind.CHOICE)


def _is_acronym(word: str) -> bool:
    has_no_vowel = word.isascii() and not _VOWEL.search(word)
    return has_no_vowel or word in _ACRONYMS or word in _SHORT_ACRONYMS


def _in_small_letters(text: str, code: str) -> str:
    if code in _DOTTED_I_LANGUAGES:
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def _in_capital_letters(text: str, code: str) -> str:
    if code in _DOTTED_I_LANGUAGES:
        text = text.replace("i", "İ")
    return _GREEK_WORD.sub(_without_greek_accents, text.upper())


def _without_greek_accents(word: regex.Match[str]) -> str:
    """Greek capitals carry none, except in the word for "or"."""
    if word[0] == "Ή":
        return word[0]
    letters = _GREEK_HIATUS.sub("\\1\u0308", unicodedata.normalize("NFD", word[0]))
    return unicodedata.normalize("NFC", _GREEK_ACCENT.sub("", letters))
