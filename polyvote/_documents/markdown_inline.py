"""A paragraph, heading or table cell of Markdown, as pieces and back."""

import re
from collections.abc import Iterable, Iterator

from markdown_it.token import Token
from markdown_it.utils import EnvType

from polyvote._documents.markdown_syntax import markdown_parser
from polyvote_text.html.reader import HtmlReader, with_menus_apart
from polyvote_text.markup.passage import Passage
from polyvote_text.markup.pieces import Kind, Part, Piece

_ELEMENTS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "del"}
_SYNTAX = re.compile(
    r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|&(?=#?\w+;)|(?<= )#(?=#*$)"
)
_POSSIBLE_SYNTAX = re.compile(r"[\\`*_\[\]~&$#]|!$|^[(:]")
_BLOCK_ATTRIBUTES = re.compile(r"\{[#:.]")
_STARTS_A_BLOCK = re.compile(r"^ *(?:\d+(?=[.)](?: |$))|(?=[#>+=|~-]))")


def inline_passage(tokens: Iterable[Token], line: int, html: HtmlReader) -> Passage:
    pieces = list(_pieces(tokens, line, html))
    if pieces and pieces[-1].kind is Kind.WORD and _BLOCK_ATTRIBUTES.match(pieces[-1].source):
        # They count only at the end, where a verb might else come after them.
        pieces[-1].kind = Kind.BOUNDARY
    return Passage(with_menus_apart(pieces), _escape)


def _pieces(tokens: Iterable[Token], line: int, html: HtmlReader) -> Iterator[Piece]:
    for token in tokens:
        text_kind = Kind.WORD if html.elements.is_kept else Kind.TEXT
        if token.type in ("text", "text_special", "softbreak"):
            source = "\n" if token.type == "softbreak" else token.markup or token.content
            text = (token.content or source).replace("\n", " ") if text_kind is Kind.TEXT else ""
            if source:
                yield Piece(text_kind, source, text, line=line)
        elif token.type == "html_inline":
            yield from html.pieces(token.content, line)
        elif token.type == "hardbreak":
            yield Piece(Kind.BOUNDARY, token.content, name="br")
        elif token.type == "directive":
            yield Piece(Kind.BOUNDARY, token.content)
        elif token.type == "image":
            label = list(_pieces(token.children or [], line, html))
            pieces = [
                Piece(Kind.BOUNDARY, "!["),
                *label,
                Piece(Kind.BOUNDARY, token.meta["ending"]),
            ]
            yield Piece(Kind.WORD, "", inner=Passage(pieces, _escape))
        elif token.nesting:
            source = "[" if token.type == "link_open" else token.meta.get("ending", token.markup)
            kind = Kind.OPENING if token.nesting > 0 else Kind.CLOSING
            yield Piece(kind, source, name=token.markup or "a")
        else:
            yield Piece(Kind.WORD, token.content)
        if token.type in ("softbreak", "hardbreak"):
            line += 1


def written_inline(passage: Passage, env: EnvType) -> str:
    """Write a passage as plain Markdown or, if the parser would misread that, with HTML tags.

    Whether `*` marks emphasis depends on its neighbours, which a translation changes.
    """
    parts = list(passage.parts())
    plain, certain = _written(parts, is_certain=False), _written(parts, is_certain=True)
    render = markdown_parser().renderInline
    return plain if _alike(render(plain, env)) == _alike(render(certain, env)) else certain


def _alike(rendered: str) -> str:
    return rendered.replace("del>", "s>")


def _written(parts: list[Part], *, is_certain: bool) -> str:
    chunks: list[str] = []
    for part in parts:
        if isinstance(part, str):
            chunk = _escape(part, _POSSIBLE_SYNTAX if is_certain else _SYNTAX)
        elif is_certain and part.name in _ELEMENTS:
            element = _ELEMENTS[part.name]
            chunk = f"</{element}>" if part.kind is Kind.CLOSING else f"<{element}>"
        else:
            chunk = part.written()
        is_text = isinstance(part, str) or part.kind is Kind.TEXT
        if is_text and (not chunks or chunks[-1].endswith("\n")):
            chunk = _STARTS_A_BLOCK.sub(r"\g<0>\\", chunk, count=1)
        chunks.append(chunk)
    return "".join(chunks)


def _escape(text: str, syntax: re.Pattern[str] = _SYNTAX) -> str:
    return syntax.sub(r"\\\g<0>", text).replace("<", "&lt;")
