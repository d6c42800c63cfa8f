"""Words and letters in any script, and the scripts and languages that do not space words."""

import re
from functools import lru_cache
from typing import NamedTuple

import regex


class Script(NamedTuple):
    """`letters` and `signs` are the inside of a character class of the `regex` library."""

    letters: str
    signs: str  # its digits and punctuation
    languages: tuple[str, ...]  # by their two- and three-letter codes
    spaces_sentences: bool


HAN = Script(
    letters=r"\p{Han}",
    signs=r"\u3001-\u303f\uff01-\uff65",
    languages=("zh", "zho", "cmn", "yue", "wuu", "lzh"),
    spaces_sentences=False,
)
KANA = Script(
    letters=r"\p{Hiragana}\p{Katakana}ー",
    signs=r"\u3099-\u30a0・\uff66-\uff9f",
    languages=("ja", "jpn"),
    spaces_sentences=False,
)
# Thai, Lao, Khmer, Burmese and their relatives.
SOUTHEAST_ASIAN = Script(
    letters=r"\p{Line_Break=Complex_Context}",
    signs=r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}",
    languages=("th", "tha", "lo", "lao", "km", "khm", "my", "mya"),
    spaces_sentences=True,
)
TIBETAN = Script(
    letters=r"\p{Tibetan}",
    signs="",
    languages=("bo", "bod", "dz", "dzo"),
    spaces_sentences=True,
)
UNSPACED_SCRIPTS = (HAN, KANA, SOUTHEAST_ASIAN, TIBETAN)


def letters_of(*scripts: Script) -> str:
    """The inside of a character class that matches a letter of any of the scripts."""
    return "".join(script.letters for script in scripts)


# A letter that may be a word's edge anywhere. Tibetan marks each syllable's edge with a dot.
UNSPACED_LETTER = f"[{letters_of(HAN, KANA, SOUTHEAST_ASIAN)}]"
SPACED_LETTER = rf"(?:(?!{UNSPACED_LETTER})[\p{{L}}\p{{M}}\p{{N}}])"
# Where a script does not mark words, each letter counts as one.
WORD = regex.compile(rf"{SPACED_LETTER}+|{UNSPACED_LETTER}\p{{M}}*")
_SYLLABLE = regex.compile(rf"[{HAN.letters}\p{{Hangul}}]")
# Text of these characters has no marks and no unspaced script, so a far quicker pattern will do.
_BEYOND_SIMPLE_ALPHABETS = re.compile(r"[^\0-\u02ff\u0370-\u0482\u048a-\u052f\u2000-\u20cf]")
_SIMPLE_WORD = re.compile(r"[^\W_]+")
# With only Latin-1 and the typographer's punctuation, a table of bytes is quicker still.
_BEYOND_LATIN_1 = re.compile(r"[^\0-\xff\u2000-\u206f]")
_SPACES_FOR_SIGNS = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(256))
_NO_LETTERS = bytes(byte for byte in range(256) if not chr(byte).isalpha())


def split_words(text: str) -> list[str]:
    """What `WORD` finds."""
    if encoded := _in_latin_1(text):
        return encoded.translate(_SPACES_FOR_SIGNS).decode("latin-1").split()
    return (_SIMPLE_WORD if _is_simple(text) else WORD).findall(text)


def size_in_letters(text: str) -> int:
    """A measure of length that holds across scripts: a Chinese or Korean character counts three."""
    if encoded := _in_latin_1(text):
        return len(encoded.translate(None, _NO_LETTERS))
    letters = sum(map(str.isalpha, text))
    return letters if _is_simple(text) else letters + 2 * len(_SYLLABLE.findall(text))


def _in_latin_1(text: str) -> bytes | None:
    """With a question mark for each sign that Latin-1 lacks. None if it lacks more than signs."""
    encoded = text.encode("latin-1", "replace")
    return None if ord("?") in encoded and _BEYOND_LATIN_1.search(text) else encoded


def _is_simple(text: str) -> bool:
    return not _BEYOND_SIMPLE_ALPHABETS.search(text)


def is_chinese(tag: str) -> bool:
    return _unspaced_script_of(tag) is HAN


def is_written_without_spaces(tag: str) -> bool:
    return _unspaced_script_of(tag) is not None


def spaces_sentences(tag: str) -> bool:
    """Whether the language puts a space between sentences, as Thai does and Chinese does not."""
    script = _unspaced_script_of(tag)
    return script is None or script.spaces_sentences


@lru_cache(maxsize=256)
def _unspaced_script_of(tag: str) -> Script | None:
    language, *subtags = tag.split("-")
    if "Hans" in subtags or "Hant" in subtags:
        return HAN
    if "Latn" in subtags:
        return None
    return next((script for script in UNSPACED_SCRIPTS if language in script.languages), None)
