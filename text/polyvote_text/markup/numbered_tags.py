"""The tags that stand for inline markup in a request: `<g1>…</g1>` for a pair, `<x2/>` alone."""

import re

from polyvote_schemas import limits
from polyvote_text.markup.pieces import Kind, Piece, cut_around
from polyvote_text.markup.structure import with_lone_tags_as_words

# Loose, so that a tag that was spaced out is seen to be damaged, and not taken for text.
_LIKE_A_TAG = re.compile(r"< ?/? ?[gx] ?\d+ ?/? ?>", re.IGNORECASE)
_OF_A_PAIR = re.compile(r"<(?P<slash>/?)(?P<name>g\d+)>")
_LONE = re.compile(r"<x\d+/>")


def pair_of_tags(number: int) -> tuple[str, str]:
    return f"<g{number}>", f"</g{number}>"


def lone_tag(number: int) -> str:
    return f"<x{number}/>"


def numbered_pieces(text: str) -> list[Piece]:
    """Cut the text at all that looks like a numbered tag."""
    if "<" not in text:
        return list(cut_around(text, []))
    found = [(*match.span(), _tag_piece(match[0])) for match in _LIKE_A_TAG.finditer(text)]
    return with_lone_tags_as_words(list(cut_around(text, found)), limits.DOCUMENT_DEPTH)


def without_tags(text: str) -> str:
    """The words alone. A lone tag stands for a word, and so leaves a space."""
    return _LONE.sub(" ", _OF_A_PAIR.sub("", text)) if "<" in text else text


def _tag_piece(source: str) -> Piece:
    if tag := _OF_A_PAIR.fullmatch(source):
        return Piece(Kind.CLOSING if tag["slash"] else Kind.OPENING, source, name=tag["name"])
    return Piece(Kind.WORD, source)
