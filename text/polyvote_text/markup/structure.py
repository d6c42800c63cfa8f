"""Which tags form pairs, and what a text holds besides its words."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from polyvote_text.markup.pieces import PAIRED, Kind, Piece

Inventory = Counter[tuple[str, ...]]


class Pairing(NamedTuple):
    closings: dict[Piece, Piece]  # by their opening
    is_too_deep: bool


def pair_tags(pieces: Iterable[Piece], deepest: int) -> Pairing:
    """Find each opening's closing.

    Tags that overlap or are left open have none. Nor has the outermost, past `deepest` open tags.
    """
    closings: dict[Piece, Piece] = {}
    unclosed: deque[Piece] = deque(maxlen=deepest)
    is_too_deep = False
    for piece in pieces:
        if piece.kind is Kind.OPENING:
            is_too_deep = is_too_deep or len(unclosed) == deepest
            unclosed.append(piece)
        elif piece.kind is Kind.CLOSING and any(tag.name == piece.name for tag in unclosed):
            opening = unclosed.pop()
            while opening.name != piece.name:
                opening = unclosed.pop()
            closings[opening] = piece
    return Pairing(closings, is_too_deep)


def with_lone_tags_as_words(pieces: Sequence[Piece], deepest: int) -> list[Piece]:
    """The same pieces, in which every opening has its closing, and the pairs nest."""
    closings = pair_tags(pieces, deepest).closings
    in_a_pair = {*closings.keys(), *closings.values()}
    return [
        Piece(Kind.WORD, piece.source) if piece.kind in PAIRED and piece not in in_a_pair else piece
        for piece in pieces
    ]


def inventory(pieces: Iterable[Piece]) -> Inventory:
    """Count all that is not text. The pairs must nest, and each is listed with the one around it.

    So a translation has its source's inventory if it only moves things, and each pair as a whole.
    """
    found: Inventory = Counter()
    unclosed = [""]
    for piece in pieces:
        if piece.kind is Kind.OPENING:
            unclosed.append(piece.source)
        elif piece.kind is Kind.CLOSING:
            opening = unclosed.pop()
            found[unclosed[-1], opening, piece.source] += 1
        elif piece.kind is not Kind.TEXT:
            found[(piece.source,)] += 1
    return found
