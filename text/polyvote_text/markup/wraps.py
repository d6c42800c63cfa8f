"""Join wrapped lines, and break a translation about where its source was broken."""

import bisect
import re
from collections.abc import Sequence

from polyvote_text.markup.pieces import Kind, Part, Piece

# Spaces, or in Chinese and Japanese the point before any character but a punctuation mark.
_BREAK = re.compile(r" +|(?<=[、。，\u3041-\u30fb\u4e00-\u9fff])(?=[\u3041-\u30fa\u4e00-\u9fff])")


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
    """A translation with too few words for all the wraps loses the last ones."""
    wraps: list[tuple[int, Piece]] = []
    source_length = 0
    for piece in source:
        if piece.kind is Kind.WRAP:
            wraps.append((source_length, piece))
        source_length += len(piece.text)
    if not wraps:
        return list(parts)

    atoms: list[Part] = []
    places: list[int] = []  # of the atoms at which a line may break
    distances: list[int] = []  # and the characters before each
    length = 0
    for part in parts:
        if isinstance(part, Piece):
            atoms.append(part)
            continue
        end = 0
        for gap in _BREAK.finditer(part):
            atoms += part[end : gap.start()], gap.group()
            places.append(len(atoms) - 1)
            distances.append(length + gap.start())
            end = gap.end()
        atoms.append(part[end:])
        length += len(part)

    del wraps[len(places) :]
    first_free = 0
    for number, (distance, wrap) in enumerate(wraps):
        wanted = distance * length / source_length
        last_free = len(places) - len(wraps) + number
        chosen = bisect.bisect(distances, wanted, first_free, last_free)
        if chosen > first_free and wanted - distances[chosen - 1] < distances[chosen] - wanted:
            chosen -= 1
        atoms[places[chosen]] = wrap
        first_free = chosen + 1
    return atoms
