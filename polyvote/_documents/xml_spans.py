"""Parse XML into elements that know where they lie in the text. No entity is expanded."""

from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

from polyvote._documents.locale_file import Span
from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_text.markup.errors import TooDeepError


class Characters(NamedTuple):
    """Text, free of XML's escapes."""

    text: str
    is_cdata: bool


class Verbatim(NamedTuple):
    """A comment, a processing instruction, or a reference to an entity."""

    source: str


@dataclass
class Element:
    name: str  # with its prefix
    attributes: dict[str, str]
    line: int
    span: Span
    inside: Span  # between its tags
    content: list["Element | Characters | Verbatim"] = field(default_factory=list)

    @property
    def children(self) -> list["Element"]:
        return [node for node in self.content if isinstance(node, Element)]


def read_elements(text: str) -> Element:
    """The root element."""
    try:
        return _Builder(text).root()
    except expat.ExpatError as error:
        raise UsageError(f"not well-formed XML: {error}") from error


class _Builder:
    def __init__(self, text: str) -> None:
        # Spaces before the declaration are not XML, but they are a common slip.
        self._content = text.lstrip().encode()
        self._bytes_read = 0
        self._characters_read = len(text) - len(text.lstrip())
        self._lines_before = text.count("\n", 0, self._characters_read)
        self._open = [Element("", {}, 0, Span(0, 0), Span(0, 0))]
        self._just_opened: Element | None = None
        self._is_cdata = False
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._characters
        # With this handler, expat hands over an entity's reference instead of expanding it.
        self._parser.DefaultHandler = self._verbatim

    def root(self) -> Element:
        self._parser.Parse(self._content, True)
        return self._open[0].children[0]

    def _place(self) -> int:
        """Where the event starts, in characters. That is also where a start tag before it ends."""
        byte = self._parser.CurrentByteIndex
        self._characters_read += len(self._content[self._bytes_read : byte].decode())
        self._bytes_read = byte
        if self._just_opened:
            self._just_opened.inside = Span(self._characters_read, self._characters_read)
            self._just_opened = None
        return self._characters_read

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > limits.DOCUMENT_DEPTH:
            raise TooDeepError
        start = self._place()
        line = self._parser.CurrentLineNumber + self._lines_before
        element = Element(name, attributes, line, Span(start, start), Span(start, start))
        self._open[-1].content.append(element)
        self._open.append(element)
        self._just_opened = element

    def _end(self, _name: str) -> None:
        element = self._open.pop()
        is_empty = self._just_opened is element
        end = self._place()
        element.inside = Span(element.inside.start, end)
        if not (is_empty and self._content.endswith(b"/>", 0, self._bytes_read)):
            end += len(self._content[self._bytes_read : self._end_of_tag()].decode())
        element.span = Span(element.span.start, end)

    def _end_of_tag(self) -> int:
        return self._content.index(b">", self._bytes_read) + 1

    def _characters(self, text: str) -> None:
        self._place()
        self._open[-1].content.append(Characters(text, self._is_cdata))

    def _verbatim(self, source: str) -> None:
        self._place()
        if source in ("<![CDATA[", "]]>"):
            self._is_cdata = not self._is_cdata
        else:
            self._open[-1].content.append(Verbatim(source))
