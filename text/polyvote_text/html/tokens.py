"""The tags, text and comments of HTML, each with its exact source."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from polyvote_text.markup.errors import PastLimitError

_Type = Literal["start", "empty", "end", "text", "other"]
_FIRST_FEED = 65_536
# In XHTML, Markdown and PHP, no `>` inside these ends them.
_VERBATIM = re.compile(r"<!\[CDATA\[(?:(?!<!\[).)*?\]\]>|<\?(?:(?!<\?).)*?\?>", re.DOTALL)
_LONG_REFERENCE = re.compile("&#[0-9]{101}")


class Token(NamedTuple):
    type: _Type
    source: str
    line: int
    name: str
    attributes: dict[str, str]


def refuse_long_references(html: str) -> None:
    """Refuse a character reference of so many digits that `html.unescape` could raise."""
    if _LONG_REFERENCE.search(html):
        raise PastLimitError("it has a character reference of more than 100 digits")


def html_tokens(html: str, first_line: int = 1) -> Iterator[Token]:
    refuse_long_references(html)
    line_starts = [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
    lines_before = first_line - 1
    start = 0
    for (token, _), (following, column) in pairwise(_seen(html)):
        end = line_starts[following.line - 1] + column
        if source := html[start:end]:
            yield Token(token.type, source, lines_before + token.line, token.name, token.attributes)
        start = end
    # A tag that never ends takes the rest with it, as it does in a browser.
    if rest := html[start:]:
        yield Token("other", rest, lines_before + len(line_starts) - 1, "", {})


def _seen(html: str) -> Iterator[tuple[Token, int]]:
    """Tokens with their columns, and one more for the end. A reader that gives up costs little."""
    parser = _Parser()
    # The `<` flushes any last text. `close` would too, but takes quadratic time on broken tags.
    unread, size = html + "<", _FIRST_FEED
    while unread:
        parser.feed(unread[:size])
        unread, size = unread[size:], size * 4
        yield from parser.seen[:-1]
        del parser.seen[:-1]
    parser.note("other")
    yield from parser.seen


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.seen: list[tuple[Token, int]] = []

    def note(self, type: _Type, name: str = "", attributes: dict[str, str] | None = None) -> None:
        line, column = self.getpos()
        self.seen.append((Token(type, "", line, name, attributes or {}), column))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.note("start", tag, {key: value or "" for key, value in reversed(attrs)})

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.note("empty", tag, {key: value or "" for key, value in reversed(attrs)})

    def handle_endtag(self, tag: str) -> None:
        self.note("end", tag)

    def handle_data(self, data: str) -> None:
        if not self.seen or self.seen[-1][0].type != "text":
            self.note("text")

    def handle_comment(self, data: str) -> None:
        self.note("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Browsers read `<![…>` as a comment, where this parser would raise for most."""
        return self._parse_verbatim(i) or self.parse_bogus_comment(i)

    def parse_pi(self, i: int) -> int:
        return self._parse_verbatim(i) or super().parse_pi(i)

    def _parse_verbatim(self, start: int) -> int | None:
        if found := _VERBATIM.match(self.rawdata, start):
            self.note("other")
        return found.end() if found else None
