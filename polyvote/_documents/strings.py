"""Cut a string at its line breaks, of which some only wrap a sentence."""

import re
from collections.abc import Callable, Iterator

from polyvote._documents.plain_text import continues
from polyvote_text.markup.pieces import Kind, Piece

_LINE_BREAK = re.compile(r"((?<![ \t])[ \t]*(?:(?:\r\n|[\r\n])[ \t]*)+)")
_CHOICE = re.compile(r"\{\s*+\w++\s*+,\s*+(?:plural|selectordinal|select)\s*+,")


def wraps_a_message(before: str, after: str) -> bool:
    return after[:1].isalpha() and continues(before, after)


def string_pieces(
    text: str,
    line: int,
    *,
    kept: re.Pattern[str] | None = None,
    whole: str = "",
    is_wrap: Callable[[str, str], bool] = wraps_a_message,
) -> Iterator[Piece]:
    """`kept` matches, as its one group, what must stay as it is. `whole` is the whole message."""
    cut = _LINE_BREAK.split(text)
    # An ICU choice is laid out on several lines, but only as a whole is its syntax protected.
    is_choice = len(cut) > 1 and _CHOICE.search(whole or text) is not None
    for place, chunk in enumerate(cut):
        if place % 2 and is_choice:
            yield Piece(Kind.TEXT, chunk, " ", line=line)
        elif place % 2:
            wraps = chunk.count("\n") == 1 and is_wrap(cut[place - 1], cut[place + 1])
            yield Piece(Kind.WRAP if wraps else Kind.BOUNDARY, chunk)
        else:
            for number, part in enumerate(kept.split(chunk) if kept else [chunk]):
                is_kept = number % 2
                yield Piece(Kind.WORD, part) if is_kept else Piece(Kind.TEXT, part, part, line=line)
