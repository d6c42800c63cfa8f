"""The attributes of a start tag that change with the language."""

import html
import re
from collections.abc import Iterator

from polyvote_text.html.tokens import Token
from polyvote_text.markup.blocks import names
from polyvote_text.markup.passage import Passage
from polyvote_text.markup.pieces import Kind, Piece

_ATTRIBUTE = re.compile(r"""([^\s/>=]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
_READ_BY_PEOPLE = {"alt", "title", "placeholder", "aria-label", "label"}
_DESCRIPTIONS = names("description og:title og:description twitter:title twitter:description")


def attribute_passage(tag: Token, target: str | None) -> Passage | None:
    """The whole tag, if any of it is to change. With a `target`, the tag may declare the page's."""
    translated = _READ_BY_PEOPLE | _particular_to(tag)
    declared = _declarations(tag, target) if target else {}
    if tag.attributes.keys().isdisjoint(translated | declared.keys()):
        return None
    return Passage(_pieces(tag, translated, declared), html.escape)


def _particular_to(tag: Token) -> set[str]:
    """The attributes that people read only in this kind of tag."""
    attributes = tag.attributes
    subject = attributes.get("name", attributes.get("property", "")).lower()
    if tag.name == "meta" and subject in _DESCRIPTIONS:
        return {"content"}
    if tag.name == "input" and attributes.get("type", "").lower() in ("button", "reset", "submit"):
        # A button with a name sends its value to the server.
        return set() if "name" in attributes else {"value"}
    return set()


def _declarations(tag: Token, target: str) -> dict[str, str]:
    attributes = {key: value.lower() for key, value in tag.attributes.items()}
    if tag.name == "html":
        return {"lang": target, "xml:lang": target}
    if tag.name != "meta" or "utf-8" in attributes.get("charset", attributes.get("content", "")):
        return {}
    if attributes.get("http-equiv") == "content-type":
        return {"content": "text/html; charset=utf-8"}
    return {"charset": "utf-8"}


def _pieces(tag: Token, translated: set[str], declared: dict[str, str]) -> Iterator[Piece]:
    end = 0
    for attribute in _ATTRIBUTE.finditer(tag.source, len(tag.name) + 1):
        key, value = attribute[1].lower(), attribute[2]
        if not value or not (key in translated or key in declared):
            continue
        quote = '"'
        if value[0] in "\"'":
            quote, value = value[0], value[1:-1]
        yield Piece(Kind.BOUNDARY, tag.source[end : attribute.start(2)] + quote)
        if key in declared:
            yield Piece(Kind.BOUNDARY, declared[key])
        else:
            text = " ".join(html.unescape(value).split())
            yield Piece(Kind.TEXT, value.replace(quote, html.escape(quote)), text, line=tag.line)
        yield Piece(Kind.BOUNDARY, quote)
        end = attribute.end(2)
    yield Piece(Kind.BOUNDARY, tag.source[end:])
