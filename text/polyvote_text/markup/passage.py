"""A stretch of a document: the units in it, and its text once they are translated."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from polyvote_text.markup.pieces import Kind, Part, Piece
from polyvote_text.markup.unit import Unit


class Passage:
    """`escape` makes translated text safe to stand in the format. All else is left as it was."""

    def __init__(self, pieces: Iterable[Piece], escape: Callable[[str], str] = str) -> None:
        self.units: list[Unit] = []
        self._escape = escape
        self._contents: list[Piece | Unit] = []
        for _, group in itertools.groupby(pieces, lambda piece: piece.kind is Kind.BOUNDARY):
            run = list(group)
            if any(piece.text.strip() for piece in run) and (unit := Unit(run)).has_words:
                self._contents.append(unit)
                self.units.append(unit)
            else:
                self._contents += run
            self.units += (nested for piece in run if piece.inner for nested in piece.inner.units)

    @property
    def is_translated(self) -> bool:
        return all(unit.is_translated for unit in self.units)

    def parts(self) -> Iterator[Part]:
        """Adjacent text comes as one string, so that an escape sees all of it."""
        parts = (
            part
            for content in self._contents
            for part in (content.parts if isinstance(content, Unit) else [content])
            if part != ""
        )
        for is_text, run in itertools.groupby(parts, lambda part: isinstance(part, str)):
            if is_text:
                yield "".join(map(str, run))
            else:
                yield from run

    def written(self) -> str:
        return "".join(
            self._escape(part) if isinstance(part, str) else part.written() for part in self.parts()
        )
