"""A program's string, cut at its line breaks, of which some only wrap a sentence."""

import re
from collections.abc import Callable, Iterable, Iterator

from polyvote._documents.plain_text import continues
from polyvote_text.markup.numbered_tags import lone_tag, numbered_pieces
from polyvote_text.markup.passage import Passage
from polyvote_text.markup.pieces import Kind, Part, Piece
from polyvote_text.placeholders.apostrophes import with_safe_apostrophes
from polyvote_text.placeholders.plural_choices import with_target_forms

_LINE_BREAK = re.compile(r"((?<![ \t])[ \t]*(?:(?:\r\n|[\r\n])[ \t]*)+)")
_CHOICE = re.compile(r"\{\s*+\w++\s*+,\s*+(?:plural|selectordinal|select)\s*+,")


class StringPassage(Passage):
    """A string whose translation is made fit for its formatter, which reads it as a whole.

    A worker does the same for one unit, but it sees neither the other lines nor inside the tags.
    """

    def __init__(
        self, pieces: Iterable[Piece], source: str, target: str, *, may_repeat_tags: bool = True
    ) -> None:
        super().__init__(pieces)
        self._source = source
        self._target = target
        self._may_repeat_tags = may_repeat_tags

    def parts(self) -> Iterator[Part]:
        if self.is_approved or not self.is_translated:
            yield from super().parts()
            return
        stands_for: dict[str, Part] = {}
        tagged = "".join(_tagged(super().parts(), stands_for))
        fitted = with_target_forms(tagged, self._target, may_repeat_tags=self._may_repeat_tags)
        for piece in numbered_pieces(with_safe_apostrophes(self._source, fitted)):
            yield stands_for.get(piece.source, piece.source)


def _tagged(parts: Iterable[Part], stands_for: dict[str, Part]) -> Iterator[str]:
    """The parts as text, with a numbered tag for each piece and for what looks like such a tag."""
    for part in parts:
        for piece in numbered_pieces(part) if isinstance(part, str) else [part]:
            if piece.kind is Kind.TEXT and piece is not part:
                yield piece.source
            else:
                tag = lone_tag(len(stands_for))
                stands_for[tag] = piece if piece is part else piece.source
                yield tag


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
