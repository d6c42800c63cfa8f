"""What a format's reader cuts its text into. The pieces' sources, joined, are the text."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError

if TYPE_CHECKING:
    from polyvote_text.markup.passage import Passage


class Kind(Enum):
    TEXT = auto()
    OPENING = auto()  # with its CLOSING, it moves with the words between them
    CLOSING = auto()
    WORD = auto()  # stays as it is, and has a place in the sentence: code, an image
    ASIDE = auto()  # stays as it is, and is no part of the sentence: a comment
    WRAP = auto()  # reads as a space, and returns as far along the translation
    BOUNDARY = auto()  # no sentence runs across it


@dataclass(eq=False, slots=True)
class Piece:
    kind: Kind
    source: str
    text: str = ""  # how a TEXT reads, free of escapes
    name: str = ""  # what pairs an OPENING with its CLOSING
    line: int = 0
    inner: "Passage | None" = None  # the source again, if it has text of its own such as an `alt`

    def written(self) -> str:
        return self.inner.written() if self.inner else self.source


# A piece of the source, or translated text, which is yet to be escaped.
Part = Piece | str


class PastLimitError(UsageError):
    """The markup is past what can be read."""


class TooDeepError(PastLimitError):
    def __init__(self) -> None:
        super().__init__(f"it is nested more than {limits.DOCUMENT_DEPTH} deep")


def partners(pieces: Iterable[Piece]) -> dict[Piece, Piece]:
    """Each opening's closing. Tags that overlap or are left open have no partner."""
    found: dict[Piece, Piece] = {}
    unclosed: list[Piece] = []
    for piece in pieces:
        if piece.kind is Kind.OPENING:
            unclosed.append(piece)
            if len(unclosed) > limits.DOCUMENT_DEPTH:
                raise TooDeepError
        elif piece.kind is Kind.CLOSING and any(tag.name == piece.name for tag in unclosed):
            while (opening := unclosed.pop()).name != piece.name:
                pass
            found[opening] = piece
    return found
