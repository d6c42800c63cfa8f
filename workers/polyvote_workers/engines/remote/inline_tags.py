"""A text's numbered tags as the XML or HTML that a service carries over, and back."""

import html
import re
from typing import Protocol

from polyvote_text.markup.numbered_tags import numbered_pieces
from polyvote_text.markup.pieces import Kind, Piece

# XML forbids most of these, and HTML folds the rest into spaces.
_CONTROL = re.compile(r"[\x00-\x1f\ufffe\uffff]")
_LONE_TAG = re.compile(r"<(x\d+)/>")
_EMPTY_ELEMENT = re.compile(r"<(x\d+)>\s*</\1>")
_SPAN = re.compile(
    r"""<span\b[^<>]*?\bid=["']?(?:(?P<lone>x\d+)[^<>]*>[^<>]*</span>|(?P<pair>g\d+)[^<>]*>)"""
    r"|</span>",
    re.IGNORECASE,
)


class Markup(Protocol):
    def written(self, text: str) -> str:
        """The text, which `has_tags`, in this form."""

    def read(self, markup: str) -> str: ...


def has_tags(text: str) -> bool:
    """Whether it has numbered tags, and would lose nothing as markup."""
    tags = [piece for piece in numbered_pieces(text) if piece.kind is not Kind.TEXT]
    is_well_formed = all(tag.kind is not Kind.WORD or _LONE_TAG.match(tag.source) for tag in tags)
    return bool(tags) and is_well_formed and not _CONTROL.search(text)


class Xml:
    """The tags stay as they are."""

    def written(self, text: str) -> str:
        return "".join(
            html.escape(piece.source, quote=False) if piece.kind is Kind.TEXT else piece.source
            for piece in numbered_pieces(text)
        )

    def read(self, markup: str) -> str:
        return html.unescape(_EMPTY_ELEMENT.sub(r"<\1/>", markup))


class Html:
    """Each tag is a `span`, since a service may end a sentence at an element that it lacks."""

    def written(self, text: str) -> str:
        return "".join(map(_as_html, numbered_pieces(text)))

    def read(self, markup: str) -> str:
        unclosed: list[str] = []

        def numbered(span: re.Match[str]) -> str:
            if span["lone"]:
                return f"<{span['lone'].lower()}/>"
            if span["pair"]:
                unclosed.append(span["pair"].lower())
                return f"<{unclosed[-1]}>"
            return f"</{unclosed.pop()}>" if unclosed else span[0]

        return html.unescape(_SPAN.sub(numbered, markup))


def _as_html(piece: Piece) -> str:
    if piece.kind is Kind.OPENING:
        return f'<span id="{piece.name}">'
    if piece.kind is Kind.CLOSING:
        return "</span>"
    if piece.kind is Kind.WORD:
        # A lone tag stands for a word, which the sentence needs a place for.
        name = piece.source.strip("</>")
        return f'<span id="{name}" translate="no">{name.upper()}</span>'
    return html.escape(piece.source, quote=False)
