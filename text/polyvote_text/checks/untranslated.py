"""Whether a translation leaves a good part of its source as it was, or is in a third language.

Names may rightly stay. They are told from other words by their capitals, and a lone word by how
common it is.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_text.alphabets import letters_foreign_to
from polyvote_text.checks.other_language import is_in_another_language
from polyvote_text.checks.vocabulary import is_an_everyday_word, is_only_the_sources
from polyvote_text.language_detection import is_already_translated
from polyvote_text.languages import Language, are_one_language, may_share_words
from polyvote_text.scripts import size_in_letters, split_words
from polyvote_text.source import Source, once

# Hashtags, files, paths and identifiers: #news, setup.py, usr/bin, max_size, key=value.
_LABEL = re.compile(r"#\w++|(?<![A-Za-z0-9])[A-Za-z0-9]++(?:[._/=\\]++[a-z0-9][A-Za-z0-9]*+)++")
_SIGN_OF_A_LABEL = re.compile(r"[#._/=\\]\w")
_EXCLAMATION_OR_QUESTION = re.compile(r"[!?]\W{0,8}$")
# The dot of "Inc." or "Jr." ends no sentence.
_FULL_STOP = re.compile(r"\w{4}\.\W{0,8}$")
# Their capitals do not tell "Guten Morgen" from a name.
_LANGUAGES_THAT_CAPITALIZE_NOUNS = ("de", "gsw", "lb")

_LONGEST_PARTICLE = 3  # as in Ludwig van Beethoven
_LONGEST_CODE = 4  # as in WHO and POST
_MOST_WORDS_IN_A_NAME = 5
_MOST_WORDS_IN_A_NAME_IN_CAPITALS = 2
_MOST_WORDS_THAT_RELATIVES_SHARE = 8
_FEWEST_WORDS_FOR_A_SHARE = 3
_MOSTLY = 0.6
_MUCH_OF_ANOTHER_SCRIPT = 0.3


class _Wording(NamedTuple):
    text: str
    words: list[str]  # as they are written
    folded: list[str]


def is_untranslated(source: Source, translation: Source, pair: Pair) -> bool:
    if are_one_language(*pair):
        return False
    is_left = _keeps_its_script(translation, pair) or _is_copied(source, translation, pair)
    if is_left:
        return not is_already_translated(source, pair)
    return is_in_another_language(_wording(translation).words, _wording(source).folded, pair.target)


def _keeps_its_script(translation: Source, pair: Pair) -> bool:
    foreign = letters_foreign_to(pair.target, of=pair.source)
    left = "".join(foreign.findall(translation.text)) if foreign else ""
    return bool(left) and (size_in_letters(left) > _MUCH_OF_ANOTHER_SCRIPT * translation.letters)


def _is_copied(source: Source, translation: Source, pair: Pair) -> bool:
    before, after = _wording(source), _wording(translation)
    if before.folded == after.folded and _must_be_translated(before, pair):
        return True
    kept = _neighbours(source).intersection(pairwise(after.folded))
    if not kept:
        return False
    if may_share_words(*pair):
        is_long = len(before.words) > _MOST_WORDS_THAT_RELATIVES_SHARE
        return is_long and before.folded == after.folded
    if before.folded == after.folded:
        return not _may_be_a_name(before, pair.source)
    is_mostly_copied = _is_mostly_copied(before, after, {word for both in kept for word in both})
    return is_mostly_copied or _has_a_copied_sentence(source, translation, pair)


def _must_be_translated(wording: _Wording, pair: Pair) -> bool:
    """By its words, since a text of one or two has too few other signs."""
    if not wording.words or may_share_words(*pair):
        return False
    if is_an_everyday_word(wording.folded[0], pair):
        return True
    word, is_said = wording.words[0], bool(_EXCLAMATION_OR_QUESTION.search(wording.text))
    is_a_code = word.isupper() and len(word) <= _LONGEST_CODE and not is_said
    if len(set(wording.folded)) > 1 or len(word) == 1 or is_a_code:
        return False
    return is_only_the_sources(word.lower(), pair, may_be_a_name=not (is_said or word.islower()))


@once
def _wording(source: Source) -> _Wording:
    text = source.text
    unlabelled = _LABEL.sub(" ", text) if _SIGN_OF_A_LABEL.search(text) else text
    words = split_words(unlabelled)
    if not "".join(words).isalpha():
        words = [word for word in words if not word[-1].isdigit()]
    return _Wording(text, words, " ".join(words).casefold().split())


@once
def _neighbours(text: Source) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(_wording(text).folded))


def _may_be_a_name(wording: _Wording, language: str) -> bool:
    words, text = wording.words, wording.text
    if len(set(wording.folded)) < 2 or all(map(_is_an_initial, words)):
        return True
    if _EXCLAMATION_OR_QUESTION.search(text):
        return False
    if text.isupper():
        return len(words) <= _MOST_WORDS_IN_A_NAME_IN_CAPITALS and not _FULL_STOP.search(text)
    if _FULL_STOP.search(text) and (
        any(map(_is_ordinary, words))
        or Language.of(language).code in _LANGUAGES_THAT_CAPITALIZE_NOUNS
    ):
        return False
    inner = (word for word in words[1:-1] if len(word) > _LONGEST_PARTICLE)
    is_capitalized = not any(map(_is_ordinary, [words[0], *inner, words[-1]]))
    return is_capitalized and len(words) <= _MOST_WORDS_IN_A_NAME


def _is_an_initial(word: str) -> bool:
    return len(word) == 1 and word.lower() != word.upper()


def _is_ordinary(word: str) -> bool:
    """Whether it has no capital, and so is no name."""
    return word == word.lower() and not word[0].isdigit() and not _is_an_initial(word)


def _ordinary_words(wording: _Wording) -> set[str]:
    words = wording.folded if wording.text.isupper() else wording.words
    return {word.casefold() for word in set(words) if _is_ordinary(word)}


def _is_mostly_copied(before: _Wording, after: _Wording, kept: set[str]) -> bool:
    """Whether most ordinary words come back as such, each `kept` beside an old neighbour."""
    if len(kept) < _FEWEST_WORDS_FOR_A_SHARE:
        return False
    ordinary = _ordinary_words(before)
    copied = len(kept & ordinary & _ordinary_words(after))
    return copied >= _FEWEST_WORDS_FOR_A_SHARE and copied >= _MOSTLY * len(ordinary)


def _has_a_copied_sentence(source: Source, translation: Source, pair: Pair) -> bool:
    """Its case must be the same, since a translator gives "tom harris" his capitals."""
    neighbours = _neighbours(translation)
    suspects = [
        sentence
        for sentence in _sentences(source, pair.source)
        if neighbours.issuperset(pairwise(sentence.folded))
        and _ordinary_words(sentence)
        and not _may_be_a_name(sentence, pair.source)
    ]
    if not suspects:
        return False
    written = {tuple(sentence.words) for sentence in _sentences(translation, pair.source)}
    return any(
        tuple(sentence.words) in written
        and not is_already_translated(source.derived(sentence.text), pair)
        for sentence in suspects
    )


def _sentences(text: Source, language: str) -> list[_Wording]:
    return [_wording(text.derived(sentence)) for sentence in text.sentences(language)]
