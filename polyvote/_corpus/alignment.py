"""Sentence alignment: the links that do not cross, with the highest sum (Mino et al., 2.1)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from polyvote._corpus.defaults import DEFAULT_THRESHOLD
from polyvote._corpus.encoder import Encoded, Encoder, Floats
from polyvote._corpus.lengths import length_gap, usual_gap
from polyvote._output.progress import Advance, untracked
from polyvote_schemas.languages import Pair, is_written_without_spaces

# The search keeps a byte for every pair of sentences.
MOST_SENTENCES = 20_000

# The numbers of source and target sentences that a move takes.
_SKIP_SOURCE, _SKIP_TARGET = (1, 0), (0, 1)
_MOVES = (_SKIP_SOURCE, (1, 1), (1, 2), (2, 1), _SKIP_TARGET)
# A link gains its cosine less these, and a skip gains nothing. Fitted to the default encoder.
_LINK_COST = 0.35
_MERGE_COST = 0.01
_LENGTH_COST = 0.5
# A sentence that omits half of its source is still its translation.
_MOST_LENGTH_COST = 0.1


class Link(NamedTuple):
    source: range
    target: range
    score: float  # the cosine of the two sides


class AlignedPair(NamedTuple):
    source: str
    target: str
    score: float


def align(
    source: Sequence[str],
    target: Sequence[str],
    languages: Pair,
    encoder: Encoder,
    threshold: float = DEFAULT_THRESHOLD,
    advance: Advance = untracked,
) -> list[AlignedPair]:
    """Align the sentences of a document with those of its translation."""
    found = best_links(encoder.encode(source, advance), encoder.encode(target, advance))
    return [
        AlignedPair(
            joined((source[i] for i in link.source), languages.source),
            joined((target[i] for i in link.target), languages.target),
            link.score,
        )
        for link in found
        if link.score >= threshold
    ]


def best_links(source: Encoded, target: Encoded) -> list[Link]:
    """Search twice: the first links show how long a translation usually is."""
    first = _search(source, target, usual=0)
    gaps = [
        length_gap(source.lengths[link.source].sum(), target.lengths[link.target].sum())
        for link in first
    ]
    return _search(source, target, usual_gap(gaps))


def _search(source: Encoded, target: Encoded, usual: float) -> list[Link]:
    sources, targets = _spans(source), _spans(target)
    rows, columns = len(source.lengths) + 1, len(target.lengths) + 1
    # moves[i, j] is the last move of the best way through i source and j target sentences.
    moves = np.zeros((rows, columns), np.uint8)
    totals = {0: np.zeros(columns)}
    for i in range(1, rows):
        options = np.full((len(_MOVES) - 1, columns), -np.inf)
        options[0] = totals[i - 1]
        for option, (a, b) in zip(options[1:], _MOVES[1:-1], strict=True):
            if a <= i:
                (ours, our_lengths), (theirs, their_lengths) = sources[a], targets[b]
                surprise = length_gap(our_lengths[i - a], their_lengths) - usual
                cost = _cost(a + b, surprise)
                option[b:] = totals[i - a][:-b] + theirs @ ours[i - a] - cost
        best = options.max(axis=0)
        # Skipping target sentences is free, so it is a running maximum.
        totals[i] = np.maximum.accumulate(best)
        moves[i] = np.where(totals[i] > best, _MOVES.index(_SKIP_TARGET), options.argmax(axis=0))
        totals.pop(i - 2, None)

    links = []
    i, j = rows - 1, columns - 1
    while i and j:
        a, b = _MOVES[moves[i, j]]
        i, j = i - a, j - b
        if a and b:
            cosine = float(sources[a][0][i] @ targets[b][0][j])
            links.append(Link(range(i, i + a), range(j, j + b), min(cosine, 1.0)))
    return links[::-1]


def _cost(sentences: int, surprise: Floats) -> Floats:
    of_length: Floats = np.minimum(_LENGTH_COST * surprise**2, _MOST_LENGTH_COST)
    return _LINK_COST + _MERGE_COST * (sentences - 2) + of_length


def _spans(sentences: Encoded) -> dict[int, tuple[Floats, Floats]]:
    """The directions and lengths of all runs of one sentence, and of two."""
    spans = {1: sentences, 2: sentences.joined_with_next()}
    return {size: (runs.directions(), runs.lengths) for size, runs in spans.items()}


def joined(sentences: Iterable[str], language: str) -> str:
    return ("" if is_written_without_spaces(language) else " ").join(sentences)
