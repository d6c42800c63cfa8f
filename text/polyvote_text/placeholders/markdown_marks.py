"""Markdown's links and emphasis inside a message, as pairs of tags."""

from collections.abc import Iterator

import regex

from polyvote_text.markup.pieces import Found, Kind, Piece
from polyvote_text.scripts import SPACED_LETTER

_LINK = regex.compile(
    r"""(?P<opening>!?\[)(?:[^\[\]\n]|\[[^\[\]\n]{0,100}+\]){1,500}+
    (?P<closing>\]\((?:\{\{[^{}\n]{1,200}+\}\}|[^\s()]|\([^\s()]{0,200}+\)){1,2000}+
        (?:[ ]"[^"\n]{0,200}+")?\))""",
    regex.VERBOSE,
)
# It ends at the next opening mark, so that marks that are never closed take linear time.
_INSIDE = r"(?P<inside>(?:(?!(?<![^\W_]|[*_])(?P=mark)[^\s*_]).){1,500}?)"
# Not 2**8, *.txt;*.md, snake_case_name or __init__.
_EMPHASIS = regex.compile(
    rf"""(?<![\d*~\\])(?P<mark>\*\*\*?|~~)(?=[^\s*~./]){_INSIDE}(?<=\S)(?P=mark)(?!\*)
    | (?<!{SPACED_LETTER}|[*_\\/.])(?!__[a-z]++__)(?P<mark>\*|__?)(?=[^\W_]|["“„«\[])
      {_INSIDE}(?<=[^\s*_/])(?P=mark)(?!{SPACED_LETTER}|[*_])""",
    regex.VERBOSE,
)


def with_markdown_marks(text: str, found: list[Found]) -> list[Found]:
    """Add the marks to what was found in the text. None is looked for inside those things."""
    if "](" in text:
        found = _with_links(text, found)
    if "*" in text or "_" in text or "~~" in text:
        found = [*found, *_emphasis(_masked(text, found), 0)]
    return sorted(found, key=lambda each: each[0])


def _masked(text: str, found: list[Found]) -> str:
    characters = list(text)
    for start, end, piece in found:
        characters[start:end] = ("\n" if piece.kind is Kind.BOUNDARY else "x") * (end - start)
    return "".join(characters)


def _with_links(text: str, found: list[Found]) -> list[Found]:
    """A link's closing mark has its address, and takes the place of whatever was found there."""
    inside_a_thing = {place for start, end, _ in found for place in range(start + 1, end)}
    marks: list[Found] = []
    for link in _LINK.finditer(text):
        spans = link.span("opening"), link.span("closing")
        if inside_a_thing.isdisjoint((*spans[0], *spans[1])):
            marks.append((*spans[0], Piece(Kind.OPENING, link["opening"], name="[")))
            marks.append((*spans[1], Piece(Kind.CLOSING, link["closing"], name="[")))
    marked = {place for start, end, _ in marks for place in range(start, end)}
    return marks + [each for each in found if each[0] not in marked]


def _emphasis(masked: str, offset: int) -> Iterator[Found]:
    for pair in _EMPHASIS.finditer(masked):
        mark = pair["mark"]
        start, end = (offset + place for place in pair.span("inside"))
        yield start - len(mark), start, Piece(Kind.OPENING, mark, name=mark)
        yield from _emphasis(pair["inside"], start)
        yield end, end + len(mark), Piece(Kind.CLOSING, mark, name=mark)
