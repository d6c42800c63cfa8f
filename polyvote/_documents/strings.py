"""Cut a string at its line breaks, of which some only wrap a sentence."""

import re
from collections.abc import Callable, Iterator

from polyvote._documents.plain_text import continues
from polyvote_text.markup.pieces import Kind, Piece

_LINE_BREAK = re.compile(r"((?<![ \t])[ \t]*(?:(?:\r\n|[\r\n])[ \t]*)+)")
_CHOICE = re.compile(r"\{\s*+\w++\s*+,\s*+(?:plural|selectordinal|select)\s*+,")


def wraps_a_message(before: str, after: str) -> bool:
    """Whether the line break between two lines of a message only wraps a sentence."""
    return after[:1].isalpha() and continues(before, after)


def string_pieces(
    text: str,
    line: int,
    *,
    kept: re.Pattern[str] | None = None,
    whole: str = "",
    is_wrap: Callable[[str, str], bool] = wraps_a_message,
) -> Iterator[Piece]:
    """Cut a string into pieces.

    `kept` matches, as its one group, what must stay as it is. `whole` is the whole message.
    """
    cut = _LINE_BREAK.split(text)
    # An ICU choice is laid out on several lines, but only as a whole is its syntax protected.
    is_choice = len(cut) > 1 and _CHOICE.search(whole or text) is not None
    for place, chunk in enumerate(cut):
        is_line_break = place % 2 == 1
        if is_line_break and is_choice:
            yield Piece(Kind.TEXT, chunk, " ", line=line)
        elif is_line_break:
            wraps = chunk.count("\n") == 1 and is_wrap(cut[place - 1], cut[place + 1])
            yield Piece(Kind.WRAP if wraps else Kind.BOUNDARY, chunk)
        else:
            yield from _line_pieces(chunk, line, kept)


def _line_pieces(text: str, line: int, kept: re.Pattern[str] | None) -> Iterator[Piece]:
    chunks = kept.split(text) if kept else [text]
    for place, chunk in enumerate(chunks):
        is_kept = place % 2 == 1
        if is_kept:
            yield Piece(Kind.WORD, chunk)
        else:
            yield Piece(Kind.TEXT, chunk, chunk, line=line)
