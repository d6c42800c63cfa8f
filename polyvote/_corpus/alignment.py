"""Sentence alignment: the links that do not cross, with the highest sum (Mino et al., 2.1)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from polyvote._corpus.defaults import DEFAULT_THRESHOLD
from polyvote._corpus.encoder import Encoded, Encoder, Floats
from polyvote._corpus.lengths import length_gap, usual_gap
from polyvote._output.progress import Advance, untracked
from polyvote_schemas.languages import Pair
from polyvote_text.scripts import is_written_without_spaces

# The search keeps a byte for every pair of sentences.
MOST_SENTENCES = 20_000

# The numbers of source and target sentences that a move takes.
_SKIP_SOURCE, _SKIP_TARGET = (1, 0), (0, 1)
_LINKS = ((1, 1), (1, 2), (2, 1))
_MOVES = (_SKIP_SOURCE, *_LINKS, _SKIP_TARGET)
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
            joined((source[place] for place in link.source), languages.source),
            joined((target[place] for place in link.target), languages.target),
            link.score,
        )
        for link in found
        if link.score >= threshold
    ]


def best_links(source: Encoded, target: Encoded) -> list[Link]:
    """The links with the highest sum.

    It searches twice, since the first links show how long a translation usually is.
    """
    first = _search(source, target, usual=0)
    gaps = [
        length_gap(source.lengths[link.source].sum(), target.lengths[link.target].sum())
        for link in first
    ]
    return _search(source, target, usual_gap(gaps))


class _Spans(NamedTuple):
    """All runs of so many neighbouring sentences, one a row."""

    directions: Floats
    lengths: Floats


# A document's runs, by their number of sentences.
_SpansBySize = dict[int, _Spans]


def _search(source: Encoded, target: Encoded, usual: float) -> list[Link]:
    sources, targets = _spans(source), _spans(target)
    return _trace_back(_best_moves(sources, targets, usual), sources, targets)


def _best_moves(sources: _SpansBySize, targets: _SpansBySize, usual: float) -> NDArray[np.uint8]:
    """At [row, column], the last move of the best way through so many sources and targets."""
    rows, columns = len(sources[1].lengths) + 1, len(targets[1].lengths) + 1
    moves = np.zeros((rows, columns), np.uint8)
    # The sums of those ways, for the rows that a move can still start from.
    totals = {0: np.zeros(columns)}
    for row in range(1, rows):
        options = np.full((len(_MOVES) - 1, columns), -np.inf)
        options[0] = totals[row - 1]
        for option, (source_size, target_size) in zip(options[1:], _LINKS, strict=True):
            start = row - source_size
            if start < 0:
                continue
            source, target = sources[source_size], targets[target_size]
            surprise = length_gap(source.lengths[start], target.lengths) - usual
            cost = _cost(source_size + target_size, surprise)
            cosines = target.directions @ source.directions[start]
            option[target_size:] = totals[start][:-target_size] + cosines - cost
        best = options.max(axis=0)
        # Skipping target sentences is free, so it is a running maximum.
        totals[row] = np.maximum.accumulate(best)
        skips_target = totals[row] > best
        moves[row] = np.where(skips_target, _MOVES.index(_SKIP_TARGET), options.argmax(axis=0))
        totals.pop(row - 2, None)
    return moves


def _trace_back(
    moves: NDArray[np.uint8], sources: _SpansBySize, targets: _SpansBySize
) -> list[Link]:
    """Follow the moves from the end of both documents, and give their links in order."""
    links = []
    row, column = len(sources[1].lengths), len(targets[1].lengths)
    while row > 0 and column > 0:
        move = _MOVES[moves[row, column]]
        source_size, target_size = move
        row -= source_size
        column -= target_size
        if move in _LINKS:
            source, target = sources[source_size], targets[target_size]
            cosine = float(source.directions[row] @ target.directions[column])
            linked = range(row, row + source_size), range(column, column + target_size)
            links.append(Link(*linked, min(cosine, 1.0)))
    return links[::-1]


def _cost(sentences: int, surprise: Floats) -> Floats:
    of_length: Floats = np.minimum(_LENGTH_COST * surprise**2, _MOST_LENGTH_COST)
    return _LINK_COST + _MERGE_COST * (sentences - 2) + of_length


def _spans(sentences: Encoded) -> _SpansBySize:
    """The directions and lengths of all runs of one sentence, and of two."""
    spans = {1: sentences, 2: sentences.joined_with_next()}
    return {size: _Spans(runs.directions(), runs.lengths) for size, runs in spans.items()}


def joined(sentences: Iterable[str], language: str) -> str:
    """The sentences as one text, with spaces between if the language has them."""
    return ("" if is_written_without_spaces(language) else " ").join(sentences)
