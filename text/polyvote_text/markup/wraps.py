"""Join wrapped lines, and break a translation about where its source was broken."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import regex

from polyvote_text.markup.pieces import Kind, Part, Piece
from polyvote_text.scripts import HAN, KANA, letters_of

_LETTERS = letters_of(HAN, KANA)
# Spaces, or in Chinese and Japanese the point before a letter. A mark such as ー holds both sides.
_BREAK = regex.compile(rf" +|(?<=[、。，・{_LETTERS}])(?<!\p{{Lm}})(?!\p{{Lm}})(?=[{_LETTERS}])")


class _BreakPoint(NamedTuple):
    """A point at which a line may break."""

    place: int  # in the list of parts
    distance: int  # in characters from the start


def unwrapped(pieces: Sequence[Piece]) -> str:
    """The text of the pieces, with one space for each wrap and the spaces around it."""
    lines: list[list[str]] = [[]]
    for piece in pieces:
        if piece.kind is Kind.WRAP:
            lines.append([])
        lines[-1].append(piece.text)
    first, *rest = map("".join, lines)
    if not rest:
        return first
    middle = (line.strip(" ") for line in rest[:-1])
    return " ".join([first.rstrip(" "), *middle, rest[-1].lstrip(" ")])


def rewrapped(parts: Sequence[Part], source: Sequence[Piece]) -> list[Part]:
    """Put each of the source's wraps in the gap that is as far along the translation.

    A translation with too few words for all the wraps loses the last ones.
    """
    wraps: list[tuple[int, Piece]] = []
    source_length = 0
    for piece in source:
        if piece.kind is Kind.WRAP:
            wraps.append((source_length, piece))
        source_length += len(piece.text)
    if not wraps:
        return list(parts)

    length = sum(len(part) for part in parts if isinstance(part, str))
    cut, gaps = _cut_at_gaps(parts)
    distances = [gap.distance for gap in gaps]
    wraps = wraps[: len(gaps)]
    first_free = 0
    for number, (distance, wrap) in enumerate(wraps):
        wanted = distance * length / source_length
        # Each later wrap needs a gap of its own.
        last_free = len(gaps) - len(wraps) + number
        chosen = bisect.bisect(distances, wanted, first_free, last_free)
        if chosen > first_free and wanted - distances[chosen - 1] < distances[chosen] - wanted:
            chosen -= 1
        cut[gaps[chosen].place] = wrap
        first_free = chosen + 1
    return cut


def _cut_at_gaps(parts: Sequence[Part]) -> tuple[list[Part], list[_BreakPoint]]:
    """The same parts, with each gap in their text as a part of its own."""
    cut: list[Part] = []
    gaps: list[_BreakPoint] = []
    length = 0
    for part in parts:
        if isinstance(part, Piece):
            cut.append(part)
            continue
        end = 0
        for gap in _BREAK.finditer(part):
            cut.append(part[end : gap.start()])
            gaps.append(_BreakPoint(len(cut), length + gap.start()))
            cut.append(gap[0])
            end = gap.end()
        cut.append(part[end:])
        length += len(part)
    return cut, gaps
