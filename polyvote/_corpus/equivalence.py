"""Whether two texts say the same, or one omits or adds something (Mino et al., figure 1)."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from polyvote._corpus import defaults
from polyvote._corpus.encoder import Encoder, Floats, unit_rows
from polyvote._corpus.lengths import length_gap, usual_gap
from polyvote_schemas.languages import Pair
from polyvote_text.scripts import is_written_without_spaces

_PAIRS_PER_BATCH = 256
_LONGEST_TEXT = 5000
# A name may well be the same in both languages.
_MOST_LETTERS_IN_A_NAME = 30
# The usual length of a translation is learned from this many pairs that look related.
_SAMPLE = 5000
# About a short clause, in tokens.
_STRETCH = 8
# Fitted to the default encoder.
_LENGTH_WEIGHT = 0.6
_IMBALANCE_WEIGHT = 3
_UNRELATED_BELOW = 0.45


class ScoredPair(NamedTuple):
    """A pair, how equivalent its sides are, and its flaw if it is under the threshold."""

    source: str
    target: str
    score: float
    flaw: str | None


class _Match(NamedTuple):
    """How well two texts cover each other.

    A token is as well covered as its cosine with the closest token of the other side.
    """

    cosine: float
    weakest: float  # the coverage of the worst stretch on either side
    imbalance: float  # how much better the target is covered than the source
    gap: float


def default_threshold(languages: Pair) -> float:
    is_unspaced = any(map(is_written_without_spaces, languages))
    return defaults.EQUIVALENCE_WITHOUT_SPACES if is_unspaced else defaults.EQUIVALENCE


def score_pairs(
    pairs: Iterable[tuple[str, str]], encoder: Encoder, threshold: float
) -> Iterator[ScoredPair]:
    """Score each pair, in order. The usual length of a translation is learned on the way."""
    unread = iter(pairs)
    gaps: list[float] = []
    while batch := list(islice(unread, _PAIRS_PER_BATCH)):
        sources = encoder.token_vectors([source[:_LONGEST_TEXT] for source, _ in batch])
        targets = encoder.token_vectors([target[:_LONGEST_TEXT] for _, target in batch])
        matches = list(map(_match, sources, targets))
        if len(gaps) < _SAMPLE:
            gaps += [match.gap for match in matches if match and match.cosine >= _UNRELATED_BELOW]
        usual = usual_gap(gaps)
        for (source, target), match in zip(batch, matches, strict=True):
            if max(len(source), len(target)) > _LONGEST_TEXT:
                yield ScoredPair(source, target, 0, "too-long")
            elif match is None:
                yield ScoredPair(source, target, 0, "empty")
            elif source == target and _is_more_than_a_name(source):
                yield ScoredPair(source, target, 0, "untranslated")
            else:
                score = _score(match, usual)
                flaw = _flaw(match) if score < threshold else None
                yield ScoredPair(source, target, score, flaw)


def _is_more_than_a_name(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return len(letters) > _MOST_LETTERS_IN_A_NAME


def _match(source: Floats, target: Floats) -> _Match | None:
    """Compare the vectors of two texts' tokens. There is no match if either has none."""
    if len(source) == 0 or len(target) == 0:
        return None
    cosines = unit_rows(source) @ unit_rows(target).T
    of_source, of_target = cosines.max(axis=1), cosines.max(axis=0)
    wholes = unit_rows(np.stack([source.sum(axis=0), target.sum(axis=0)]))
    return _Match(
        cosine=float(wholes[0] @ wholes[1]),
        weakest=min(_weakest_stretch(of_source), _weakest_stretch(of_target)),
        imbalance=float(of_target.mean() - of_source.mean()),
        gap=float(length_gap(len(source), len(target))),
    )


def _weakest_stretch(coverage: Floats) -> float:
    width = min(_STRETCH, len(coverage))
    return float(np.convolve(coverage, np.ones(width) / width, "valid").min())


def _score(match: _Match, usual: float) -> float:
    doubt = _LENGTH_WEIGHT * abs(match.gap - usual) + _IMBALANCE_WEIGHT * abs(match.imbalance)
    return max(match.weakest - doubt, 0)


def _flaw(match: _Match) -> str:
    if match.cosine < _UNRELATED_BELOW:
        return "unrelated"
    return "omission" if match.imbalance > 0 else "addition"
