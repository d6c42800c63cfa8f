"""What every format's reader returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from polyvote_text.markup.passage import Passage
from polyvote_text.markup.unit import Unit


@dataclass
class Line:
    """A unit of plain text. It has no markup, and can be written as soon as it is translated."""

    text: str
    line: int
    _translation: str | None = None

    def accept(self, translation: str) -> None:
        self._translation = translation

    def written(self) -> str:
        text = self.text if self._translation is None else self._translation
        return text.replace("\r", " ").replace("\n", " ") + "\n"


class Document(NamedTuple):
    """A file's units, and how to write it once they are translated.

    `written` gives the file, in which a unit that has accepted no translation is as it was.
    Plain text has none, since each of its lines is written by itself.
    """

    units: Sequence[Unit | Line]
    written: Callable[[], str] | None = None


def of_lines(texts: Iterable[str]) -> Document:
    return Document([Line(text, number) for number, text in enumerate(texts, 1)])


def units_of(passages: Iterable[Passage]) -> list[Unit]:
    return [unit for passage in passages for unit in passage.units]
