"""A text's prose: all but its placeholders, tags, addresses, code and @mentions."""

import re
from collections.abc import Iterator
from functools import lru_cache

from polyvote_text.markup.pieces import Found, Kind, Piece, refined
from polyvote_text.placeholders.parsing import parse
from polyvote_text.placeholders.patterns import SUSPECT

_MENTION = re.compile(r"@[A-Za-z0-9_]++(?:[.@-][A-Za-z0-9_]++)*+")


def prose_pieces(text: str) -> list[Piece]:
    """Joined, the pieces are the text. Those of the kind TEXT are its prose."""
    pieces = parse(text)
    return refined(pieces, _mentions) if "@" in text else pieces


@lru_cache(maxsize=256)
def prose_of(text: str) -> str:
    """The text with a space for each thing that is not prose."""
    text = text.encode(errors="replace").decode()  # The sentence splitter takes no surrogates.
    if not SUSPECT.search(text):
        return text
    return "".join(piece.source if piece.kind is Kind.TEXT else " " for piece in prose_pieces(text))


def _mentions(text: str) -> Iterator[Found]:
    for mention in _MENTION.finditer(text):
        yield *mention.span(), Piece(Kind.WORD, mention[0])
