"""A text with XML tags, as DeepL takes one, as a passage. It need not be well-formed."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from xml.sax.saxutils import escape

from polyvote_schemas import limits
from polyvote_text.html.tokens import refuse_long_references
from polyvote_text.markup.errors import TooDeepError
from polyvote_text.markup.passage import Passage
from polyvote_text.markup.pieces import Found, Kind, Piece, cut_around

# What is never closed takes the rest with it, so that no text is searched twice.
_MARKUP = re.compile(
    r"""(?P<aside><!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<!DOCTYPE[^<>]*>)
      | (?P<line_break>[\r\n][ \t\r\n]*+)
      | (?P<word><!\[CDATA\[.*?(?:]]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)\w+;)
      | </?(?P<name>[^\W\d][\w:.-]*+)(?:[^<>"']|"[^<"]*"|'[^<']*')*+>""",
    re.DOTALL | re.VERBOSE,
)
_REFERENCE = re.compile(r"&#?\w+;")


class TagRoles(NamedTuple):
    """What a call says of its tags. With `finds_outline`, those outside all prose split too."""

    ignored: Collection[str] = ()
    splitting: Collection[str] = ()
    non_splitting: Collection[str] = ()
    finds_outline: bool = True


@dataclass
class _Element:
    name: str
    parent: "_Element | None" = None
    is_ignored: bool = False
    has_words: bool = False

    @property
    def is_in_prose(self) -> bool:
        return self.parent is not None and (self.parent.has_words or self.parent.is_in_prose)


def read_xml_text(source: str, roles: TagRoles) -> Passage:
    refuse_long_references(source)
    pieces = list(cut_around(source, _markup_in(source)))
    for piece, element in _with_elements(pieces, roles.ignored):
        if piece.kind is Kind.TEXT and element.is_ignored:
            piece.kind, piece.text = Kind.WORD, ""
        elif piece.kind is Kind.TEXT:
            piece.text = _read(piece.source)
        elif piece.name and _splits(element, roles):
            piece.kind = Kind.BOUNDARY
    return Passage(pieces, escape)


def _markup_in(source: str) -> Iterator[Found]:
    for match in _MARKUP.finditer(source):
        if match["aside"]:
            kind = Kind.ASIDE
        elif match["line_break"]:
            kind = Kind.BOUNDARY
        elif match["word"] or match[0].endswith("/>"):
            kind = Kind.WORD
        else:
            kind = Kind.CLOSING if match[0].startswith("</") else Kind.OPENING
        yield match.start(), match.end(), Piece(kind, match[0], name=match["name"] or "")


def _with_elements(pieces: list[Piece], ignored: Collection[str]) -> list[tuple[Piece, _Element]]:
    """Each tag with its own element, and each other piece with the one around it."""
    stack = [_Element("")]
    found = []
    for piece in pieces:
        element = stack[-1]
        if piece.kind is Kind.CLOSING and piece.name == element.name:
            stack.pop()
        elif piece.name:
            element = _Element(piece.name, element, element.is_ignored or piece.name in ignored)
            if piece.kind is Kind.OPENING:
                stack.append(element)
        elif piece.kind is Kind.TEXT and any(map(str.isalpha, _read(piece.source))):
            element.has_words = True
        if len(stack) > limits.DOCUMENT_DEPTH + 1:
            raise TooDeepError
        found.append((piece, element))
    return found


def _splits(element: _Element, roles: TagRoles) -> bool:
    if element.name in roles.splitting:
        return True
    is_outline = roles.finds_outline and not (element.is_in_prose or element.is_ignored)
    return is_outline and element.name not in roles.non_splitting


def _read(source: str) -> str:
    """The text as it reads. `html.unescape` alone would also take `&copy=1` for a reference."""
    return _REFERENCE.sub(lambda match: html.unescape(match[0]), source)
