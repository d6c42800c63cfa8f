"""HTML, a page or a fragment, as a passage. All but the translated text keeps its bytes."""

import html
import itertools
import re
from collections.abc import Iterable, Iterator

from polyvote_text.html.attributes import attribute_passage
from polyvote_text.html.elements import BLOCK, VOID, OpenElements
from polyvote_text.html.tokens import Token, html_tokens
from polyvote_text.markup.passage import Passage
from polyvote_text.markup.pieces import Kind, Piece

_SPACE = " \t\n\r\f"
_SPACES = re.compile(f"[{_SPACE}]+")
# As in H<sub>2</sub>O or a footnote's <sup>[12]</sup>. Longer text is small print.
_LONGEST_INDEX = 4
# Escaping it would break `{% if a > b %}`.
_TEMPLATE_CODE = re.compile(r"(\{\{[^{}]*\}\}|\{%[^{}]*%\})")


def read_html(source: str, target: str | None = None) -> Passage:
    """A whole page comes to declare `target` as its language."""
    reader = HtmlReader(target)
    return Passage(with_menus_apart(reader.pieces(source)), escape_html)


def escape_html(text: str) -> str:
    return html.escape(text, quote=False).replace("\xa0", "&nbsp;")


class HtmlReader:
    """It may be given a document in fragments, and remembers which elements are open."""

    def __init__(self, target: str | None = None) -> None:
        self.elements = OpenElements()
        self._target = target

    def branch(self) -> "HtmlReader":
        """A reader that starts from here, and leaves this one as it is."""
        reader = HtmlReader(self._target)
        reader.elements = self.elements.copy()
        return reader

    def pieces(self, source: str, first_line: int = 1) -> Iterator[Piece]:
        for read in html_tokens(source):
            token = read._replace(line=read.line + first_line - 1)
            if token.type == "text":
                yield from self._text(token)
            elif token.type == "other":
                yield Piece(Kind.ASIDE, token.source)
            else:
                yield self._tag(token)

    def _text(self, token: Token) -> Iterator[Piece]:
        content = token.source.strip(_SPACE)
        lead, _, trail = token.source.partition(content) if content else (token.source, "", "")
        is_index = 0 < len(content) <= _LONGEST_INDEX and self.elements.is_raised_or_lowered
        if self.elements.is_kept or is_index:
            yield Piece(Kind.ASIDE if self.elements.is_hidden else Kind.WORD, token.source)
            return
        line = token.line + lead.count("\n")
        for source in filter(None, (lead, content, trail)):
            for place, chunk in enumerate(_TEMPLATE_CODE.split(source)):
                text = _SPACES.sub(" ", html.unescape(chunk))
                if place % 2 and escape_html(text) != chunk:
                    yield Piece(Kind.WORD, chunk)
                elif chunk:
                    yield Piece(Kind.TEXT, chunk, text, line=line)

    def _tag(self, token: Token) -> Piece:
        piece = Piece(Kind.CLOSING, token.source, name=token.name)
        if token.type != "end":
            self.elements.start(token)
            is_lone = token.type == "empty" or token.name in VOID
            piece.kind = Kind.WORD if is_lone else Kind.OPENING
            if not self.elements.is_kept:
                piece.inner = attribute_passage(token, self._target)
        if piece.kind is not Kind.OPENING:
            self.elements.end(token.name)
        if token.name in BLOCK:
            piece.kind = Kind.BOUNDARY
        return piece


def with_menus_apart(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Links with no words between them are a menu, and not a sentence."""
    for _, group in itertools.groupby(
        _labels_apart(_with_inner_breaks(list(pieces))), _is_boundary
    ):
        run = list(group)
        is_in_link = has_prose = False
        for piece in run:
            if piece.name == "a":
                is_in_link = piece.kind is Kind.OPENING
            has_prose |= not is_in_link and any(map(str.isalpha, piece.text))
        for piece in run:
            if piece.name == "a" and not has_prose:
                piece.kind = Kind.BOUNDARY
        yield from run


def _is_boundary(piece: Piece) -> bool:
    return piece.kind is Kind.BOUNDARY


def _with_inner_breaks(pieces: list[Piece]) -> list[Piece]:
    """A `<br>` between a word and a small letter only wraps a sentence."""
    seen = [piece for piece in pieces if piece.text.strip() or _is_boundary(piece)]
    for before, piece, after in zip(seen, seen[1:], seen[2:], strict=False):
        last, first = before.text[-1:], after.text[:1]
        if piece.name == "br" and (last.isalpha() or last == ",") and first.islower():
            piece.kind = Kind.WRAP
    return pieces


def _labels_apart(pieces: list[Piece]) -> Iterator[Piece]:
    """Only a style sheet parts `<span>New</span><span>Popular</span>`, which is not one word."""
    for place, piece in enumerate(pieces):
        if place >= 2 and piece.kind is Kind.OPENING and pieces[place - 1].kind is Kind.CLOSING:
            last = _nearest_text(reversed(pieces[max(place - 8, 0) : place]))[-1:]
            first = _nearest_text(pieces[place : place + 8])[:1]
            if (last.islower() or last.isdigit()) and first.isupper():
                yield Piece(Kind.BOUNDARY, "")
        yield piece


def _nearest_text(pieces: Iterable[Piece]) -> str:
    return next((p.text for p in pieces if p.kind not in (Kind.OPENING, Kind.CLOSING)), "")
