"""Whether a text needs no translation, because it is in the target language already.

A wrong yes leaves a text untranslated, and a wrong no costs only a decode. So every doubt is a no.
The tests run from the cheapest to the dearest, and an ordinary request fails one of the first two.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_text.alphabets import is_in_script_of
from polyvote_text.language_model import language_model
from polyvote_text.languages import Language, are_one_language, may_share_words
from polyvote_text.scripts import size_in_letters, split_words
from polyvote_text.sentences import split_sentences
from polyvote_text.source import Source, once

_OPENING_CHARACTERS = 40
_CLAUSE_END = re.compile(r"[,;:\"“”„«»()\[\]–—/|、，：；「」（）]| - ")
_WORDS_IN_A_STRETCH = 3
_FEWEST_WORDS_WITHOUT_CAPITALS = 2
# How many times likelier than the source language the target must be, for the whole text.
_LEAST_ODDS = 1000
# A few words prove little, so the model must be this sure of them to overrule the whole.
_SURE_OF_A_CLAUSE = 0.5
_ODDS_OF_A_STRETCH = 10


class _Evidence(NamedTuple):
    words: int
    letters: int
    probability: float


_USUAL_EVIDENCE = _Evidence(words=4, letters=18, probability=0.7)
_EVIDENCE_BETWEEN_RELATIVES = _Evidence(words=8, letters=45, probability=0.95)


class _Labels(NamedTuple):
    """The model's names for a pair's languages."""

    source: str
    target: str


@once
def is_already_translated(source: Source, pair: Pair) -> bool:
    """Whether it is clearly in the target language, from its start to its end."""
    needed = _EVIDENCE_BETWEEN_RELATIVES if may_share_words(*pair) else _USUAL_EVIDENCE
    if are_one_language(*pair) or len(source.text) < needed.words:
        return False
    prose = source.prose.text.strip()
    if not is_in_script_of(prose, pair.target, rather_than=pair.source):
        return False
    labels = _labels(pair)
    return (
        labels is not None
        and _opens_in_target(prose[:_OPENING_CHARACTERS], labels)
        and _says_enough(prose, needed)
        and _is_clearly_in_target(prose, labels, needed)
        and not _has_a_foreign_part(prose, labels, pair.target)
    )


@lru_cache(maxsize=1024)
def _labels(pair: Pair) -> _Labels | None:
    known = {Language.of(label).code: label for label in language_model().labels}
    source, target = (known.get(Language.of(tag).code) for tag in pair)
    return _Labels(source, target) if source and target else None


def _opens_in_target(opening: str, labels: _Labels) -> bool:
    model = language_model()
    return model.odds(opening, *labels) <= 1 and model.classify(opening)[0] == labels.target


def _says_enough(prose: str, needed: _Evidence) -> bool:
    """Names and codes say nothing of the language around them."""
    words = split_words(prose.lower() if prose.isupper() else prose)
    words = [word for word in words if not any(map(str.isdigit, word))]
    return (
        len(set(words)) >= needed.words
        and size_in_letters("".join(words)) >= needed.letters
        and sum(word == word.lower() for word in words) >= _FEWEST_WORDS_WITHOUT_CAPITALS
    )


def _is_clearly_in_target(prose: str, labels: _Labels, needed: _Evidence) -> bool:
    probability = dict(language_model().rank(prose))
    least = max(needed.probability, _LEAST_ODDS * probability[labels.source])
    return probability[labels.target] >= least


def _has_a_foreign_part(prose: str, labels: _Labels, language: str) -> bool:
    """A clause that leans to another language, or a few words plainly in the source's."""
    sentences = dict.fromkeys(split_sentences(prose, language))
    clauses = (clause for sentence in sentences for clause in _CLAUSE_END.split(sentence))
    if any(_leans_away(clause, labels) for clause in dict.fromkeys(clauses)):
        return True
    return any(_is_in_source(stretch, labels) for stretch in dict.fromkeys(_stretches(prose)))


def _is_in_source(stretch: str, labels: _Labels) -> bool:
    return language_model().odds(stretch, *labels) > _ODDS_OF_A_STRETCH


def _leans_away(clause: str, labels: _Labels) -> bool:
    if not any(map(str.isalpha, clause)):
        return False
    ranking = language_model().rank(clause)
    (likeliest, certainty), probability = ranking[0], dict(ranking)
    is_in_another = likeliest != labels.target and certainty >= _SURE_OF_A_CLAUSE
    return is_in_another or probability[labels.source] > probability[labels.target]


def _stretches(prose: str) -> Iterator[str]:
    words = prose.split()
    for start in range(len(words) - _WORDS_IN_A_STRETCH + 1):
        yield " ".join(words[start : start + _WORDS_IN_A_STRETCH])
