"""A text's prose: all but its placeholders, tags, addresses, code and names."""

from functools import lru_cache

from polyvote_text.markup.pieces import Kind
from polyvote_text.placeholders.parsing import parse


@lru_cache(maxsize=256)
def prose_of(text: str) -> str:
    """The text with a space for each thing that is not prose."""
    text = text.encode(errors="replace").decode()  # The sentence splitter takes no surrogates.
    return "".join(piece.source if piece.kind is Kind.TEXT else " " for piece in parse(text))
